#pragma once

#include <utility>

#include "engine/model/time.h"

namespace berth::api {

inline engine::Time wall_time() { return std::chrono::floor<engine::Duration>(std::chrono::system_clock::now()); }

/// The machine's clock, or a stopped one. Once catch_up() has been called it runs steadily between such calls, so
/// that a jump of the machine's never falls within a cycle.
class Clock {
 public:
  void stop(std::optional<engine::Time> at) { stopped_at_ = at; }

  [[nodiscard]] engine::Time now() const {
    if (stopped_at_) return *stopped_at_;
    return offset_ ? engine::Time(reading<std::chrono::steady_clock>() + *offset_) : wall_time();
  }

  /// Returns how far the machine's clock has jumped since the last call; 0 if that is too little to matter.
  engine::Seconds catch_up() {
    const engine::Duration offset = reading<std::chrono::system_clock>() - reading<std::chrono::steady_clock>();
    const auto jump = std::chrono::round<engine::Seconds>(offset - std::exchange(offset_, offset).value_or(offset));
    return stopped_at_ || std::chrono::abs(jump) < engine::Seconds(5) ? engine::Seconds(0) : jump;
  }

 private:
  template <class Source>
  static engine::Duration reading() {
    return std::chrono::floor<engine::Duration>(Source::now().time_since_epoch());
  }

  std::optional<engine::Time> stopped_at_;
  std::optional<engine::Duration> offset_;
};

}  // namespace berth::api
