#include "base/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/dup_filter_sink.h>
#include <spdlog/sinks/stdout_sinks.h>

namespace berth {
namespace {

/// A fault that lasts is met at every try, and told once a minute.
spdlog::sink_ptr without_repeats() {
  auto filter = std::make_shared<spdlog::sinks::dup_filter_sink_mt>(std::chrono::minutes(1));
  filter->add_sink(std::make_shared<spdlog::sinks::stderr_sink_mt>());
  return filter;
}

}  // namespace

void log_info(const std::string& message) {
  static spdlog::logger logger("berth", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  logger.log(spdlog::level::info, spdlog::string_view_t(message));
}

void log_warning(const std::string& message) {
  static spdlog::logger logger("berth", without_repeats());
  logger.log(spdlog::level::warn, spdlog::string_view_t(message));
}

void log_error(const std::string& message) {
  static spdlog::logger logger("berth", without_repeats());
  logger.log(spdlog::level::err, spdlog::string_view_t(message));
}

}  // namespace berth
