#pragma once

// What the server writes to a supervisor's FIFO: a line with "s", the grace period in seconds, and the cause. Anything
// else is a plain order to stop. A supervisor of format 1 takes every line for one.

#include <berth/executor.h>

#include <climits>
#include <sstream>

#include "base/text.h"

namespace berth::pod {

/// Short enough to be written in one piece.
inline std::string stop_line(const Stop& order) {
  std::string cause = order.cause.substr(0, PIPE_BUF / 2);
  std::ranges::replace(cause, '\n', ' ');
  return formatted("s {} {}\n", order.grace_seconds.value_or(-1), cause);
}

inline Stop read_stop_line(const std::string& line) {
  Stop order;
  std::istringstream words(line.substr(std::min<std::size_t>(1, line.size())));
  if (std::int64_t grace = -1; words >> grace && grace >= 0) order.grace_seconds = grace;
  std::getline(words >> std::ws, order.cause);
  return order;
}

}  // namespace berth::pod
