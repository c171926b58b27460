#pragma once

#include "engine/model/text.h"
#include "engine/model/time.h"
#include "tools/berth/commands.h"

namespace berth::tools {

inline constexpr const char* moment_help = "a date, a time, or a duration before now, such as 24h";

/// The value of such a flag; nothing if it is empty.
inline std::optional<engine::Time> moment(std::string_view flag, const std::string& given, const Session& session) {
  if (given.empty()) return std::nullopt;
  if (const auto time = engine::parse_time(given)) return time;
  if (const auto date = engine::parse_time(given + "T00:00:00Z")) return date;
  const auto ago = engine::parse_duration(given);
  if (!ago) throw UsageError(cat(flag, ": ", given, " is not a date, a time or a duration, such as 2030-01-31 or 24h"));
  const auto now = std::chrono::floor<engine::Duration>(std::chrono::system_clock::now());
  return engine::parse_time(session.globals().now).value_or(now) - *ago;
}

}  // namespace berth::tools
