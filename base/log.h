#pragma once

#include <string>

namespace berth {

// To stderr, with the time. spdlog is header-only here and slow to compile, so only one file includes it.
void log_info(const std::string& message);
void log_warning(const std::string& message);
void log_error(const std::string& message);

}  // namespace berth
