#pragma once

// Flags that take a time or a length of time.

#include "base/text.h"
#include "base/time.h"
#include "tools/berth/commands.h"

namespace berth::tools {

inline constexpr const char* moment_help = "a date, a time, or a duration before now, such as 24h";

/// As in 90s, 1h30m or 30d.
inline std::optional<Duration> parse_span(const std::string& given) {
  const auto days = given.ends_with('d') ? parse_integer(given.substr(0, given.size() - 1)) : std::nullopt;
  return days >= 0 && days < 50'000 ? std::chrono::days(*days) : parse_duration(given);
}

inline Duration duration(std::string_view flag, const std::string& given) {
  const auto span = parse_span(given);
  if (span <= Duration(0))
    throw UsageError(formatted("{}: {} is not a duration, such as 90s, 12h or 30d", flag, given));
  return *span;
}

/// The value of such a flag; nothing if it is empty.
inline std::optional<Time> moment(std::string_view flag, const std::string& given, const Session& session) {
  if (given.empty()) return std::nullopt;
  if (const auto time = parse_time(given)) return time;
  if (const auto date = parse_time(given + "T00:00:00Z")) return date;
  const auto ago = parse_span(given);
  if (ago < Duration(0))
    throw UsageError(formatted("{}: {} is not a date, a time or a duration, such as 2030-01-31 or 24h", flag, given));

  return parse_time(session.globals().now).value_or(wall_time()) - *ago;
}

}  // namespace berth::tools
