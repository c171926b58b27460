#pragma once

// Flags that take a time or a length of time.

#include <ctime>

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

/// A time to come: RFC 3339; a date, a time of day or both, in local time; or a duration, with or without "now+".
inline Time coming_moment(std::string_view flag, const std::string& given, Time now) {
  if (const auto time = parse_time(given)) return *time;
  const std::string delay = given == "now" ? "0s"
                                           : given.substr(given.starts_with("now+") ? 4
                                                          : given.starts_with('+')  ? 1
                                                                                    : 0);
  if (const auto span = parse_span(delay); span >= Duration(0)) return now + *span;
  const std::time_t seconds = std::chrono::floor<Seconds>(now).time_since_epoch().count();
  for (const std::string_view form : {"%Y-%m-%dT%H:%M:%S", "%Y-%m-%dT%H:%M", "%Y-%m-%d %H:%M:%S", "%Y-%m-%d %H:%M",
                                      "%Y-%m-%d", "%H:%M:%S", "%H:%M"}) {
    std::tm parts{};
    localtime_r(&seconds, &parts);
    parts.tm_hour = parts.tm_min = parts.tm_sec = 0;
    const char* rest = strptime(given.c_str(), std::string(form).c_str(), &parts);
    if (!rest || *rest != '\0') continue;
    const auto after_days = [&parts](int days) {
      std::tm day = parts;
      day.tm_mday += days;
      day.tm_isdst = -1;
      const Time time{Seconds(std::mktime(&day))};
      return days > 0 || day.tm_mday == parts.tm_mday ? std::optional(time) : std::nullopt;
    };
    if (const auto time = after_days(0)) return form.starts_with("%H") && *time <= now ? after_days(1).value() : *time;
  }
  throw UsageError(formatted("{}: {} is not a time, such as 22:00, 2030-01-31T09:00 or now+2h", flag, given));
}

}  // namespace berth::tools
