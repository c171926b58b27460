#pragma once

// The only source of time for a transaction, so that replays can stop it and a jump cannot split a cycle.

#include <utility>

#include "base/time.h"

namespace berth::api {

/// The machine's clock, or a stopped one. Once catch_up() has been called it runs steadily between such calls, so
/// that a jump of the machine's never falls within a cycle.
class Clock {
 public:
  void stop(std::optional<Time> at) { stopped_at_ = at; }
  [[nodiscard]] bool is_stopped() const { return stopped_at_.has_value(); }

  [[nodiscard]] Time now() const {
    if (stopped_at_) return *stopped_at_;
    return offset_ ? Time(reading<std::chrono::steady_clock>() + *offset_) : wall_time();
  }

  /// Returns how far the machine's clock has jumped since the last call; 0 if that is too little to matter.
  Seconds catch_up() {
    const Duration offset = reading<std::chrono::system_clock>() - reading<std::chrono::steady_clock>();
    const auto jump = std::chrono::round<Seconds>(offset - std::exchange(offset_, offset).value_or(offset));
    return stopped_at_ || std::chrono::abs(jump) < Seconds(5) ? Seconds(0) : jump;
  }

 private:
  template <class Source>
  static Duration reading() {
    return std::chrono::floor<Duration>(Source::now().time_since_epoch());
  }

  std::optional<Time> stopped_at_;
  std::optional<Duration> offset_;
};

}  // namespace berth::api
