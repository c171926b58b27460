#pragma once

// Moments and spans, to the microsecond, and their forms as text.

#include <array>
#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace berth {

using Duration = std::chrono::microseconds;
using Seconds = std::chrono::seconds;
using Time = std::chrono::sys_time<Duration>;

/// RFC 3339, with any offset. Digits below a microsecond are dropped.
std::optional<Time> parse_time(std::string_view text);

/// RFC 3339 in UTC, with a fraction only if there is one.
std::string format_time(Time time);

/// For people: rounded up to a whole second.
inline std::string format_second(Time time) { return format_time(std::chrono::ceil<Seconds>(time)); }

/// As in "1h30m", which parse_duration() reads.
std::string format_duration(Seconds span);

/// Only the two largest units, as in "3m12s" and "2d4h".
std::string format_roughly(Seconds span);

/// RFC 3339 in UTC, always with six decimals, so that text order is time order.
class SortableTime {
 public:
  explicit SortableTime(Time time);
  [[nodiscard]] std::string_view text() const { return {text_.data(), text_.size() - 1}; }

 private:
  std::array<char, 28> text_{"0000-00-00T00:00:00.000000Z"};
};

/// For text that a SortableTime gave; only its length is checked.
std::optional<Time> parse_sortable_time(std::string_view text);

/// Numbers with units, such as "90s" or "1.5h30m". At most 200 years, so that sums of times cannot overflow.
std::optional<Duration> parse_duration(std::string_view text);

inline void keep_earliest(std::optional<Time>& earliest, std::optional<Time> time) {
  if (time && (!earliest || *time < *earliest)) earliest = time;
}

inline Time wall_time() { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }

}  // namespace berth
