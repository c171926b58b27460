#pragma once

// The one way in which anything logs. spdlog is header-only here and slow to compile, so only one file includes it.

#include <berth/log.h>

#include <string>

#include "base/enum_names.h"

namespace berth {

constexpr auto names_of(LogLevel) { return named("debug", "info", "warning", "error"); }
constexpr auto names_of(LogFormat) { return named("text", "json"); }

void log_debug(const std::string& message);
void log_info(const std::string& message);
// A fault that lasts is met at every try, so these two tell of it once a minute.
void log_warning(const std::string& message);
void log_error(const std::string& message);

}  // namespace berth
