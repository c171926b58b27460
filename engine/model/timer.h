#pragma once

// How a rule that depends on time says when it wants to be asked again.

#include <optional>

#include "base/time.h"

namespace berth::engine {

/// Asks whether times have come, and remembers the earliest that has not.
class Timer {
 public:
  explicit Timer(Time now) : now_(now) {}

  bool reached(Time time) {
    if (time > now_) keep_earliest(next_, time);
    return time <= now_;
  }

  [[nodiscard]] std::optional<Time> next() const { return next_; }

 private:
  Time now_;
  std::optional<Time> next_;
};

}  // namespace berth::engine
