#pragma once

// What the library writes to stderr, from a server and from the executors.

#include <cstdint>

namespace berth {

enum class LogLevel : std::uint8_t { Debug, Info, Warning, Error };

enum class LogFormat : std::uint8_t {
  Text,
  Json,  ///< An object on each line, with the keys time, level and message.
};

/// For the whole process; call it before any server or executor is made. Without it, the log is text, from Info up.
void configure_log(LogLevel least, LogFormat format);

}  // namespace berth
