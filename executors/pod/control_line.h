#pragma once

// What the server writes to a supervisor's FIFO, each short enough to be written in one piece:
//
//   s GRACE CAUSE      Stop, with this grace period in seconds. Any line that is none of these means that too.
//   w SIGNAL TIME      Before an order to stop: send the signal first, and SIGTERM so many milliseconds later.
//   k SIGNAL           Send the signal to the main programs.
//   h                  Start the host of steps, unless that is running.
//
// A supervisor of format 1 takes every line for an order to stop.

#include <berth/executor.h>

#include <algorithm>
#include <climits>
#include <sstream>

#include "base/text.h"

namespace berth::pod {

struct ControlLine {
  enum class Kind : char { Stop = 's', Warn = 'w', Signal = 'k', HostSteps = 'h' };

  Kind kind = Kind::Stop;
  std::int64_t number = -1;
  std::string text;

  [[nodiscard]] std::string written() const {
    std::string rest = text.substr(0, PIPE_BUF / 2);
    std::ranges::replace(rest, '\n', ' ');
    return formatted("{} {} {}\n", static_cast<char>(kind), number, rest);
  }

  static ControlLine read(const std::string& line) {
    ControlLine read{.kind = line.empty() ? Kind::Stop : static_cast<Kind>(line.front())};
    std::istringstream words(line.substr(std::min<std::size_t>(1, line.size())));
    if (std::int64_t number = -1; words >> number) read.number = number;
    std::getline(words >> std::ws, read.text);
    return read;
  }
};

inline std::string stop_lines(const Stop& order) {
  const ControlLine warning{
      .kind = ControlLine::Kind::Warn, .number = order.warning_signal, .text = cat(order.warning_time.count())};
  const ControlLine stop{.number = order.grace_seconds.value_or(-1), .text = order.cause};
  return (order.warning_signal != 0 || order.warning_time.count() > 0 ? warning.written() : "") + stop.written();
}

}  // namespace berth::pod
