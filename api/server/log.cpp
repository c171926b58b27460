#include "api/server/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

namespace berth::api {
namespace {

spdlog::logger& logger() {
  static spdlog::logger shared("berth", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  return shared;
}

}  // namespace

void log_info(const std::string& message) { logger().log(spdlog::level::info, spdlog::string_view_t(message)); }

void log_warning(const std::string& message) { logger().log(spdlog::level::warn, spdlog::string_view_t(message)); }
void log_error(const std::string& message) { logger().log(spdlog::level::err, spdlog::string_view_t(message)); }

}  // namespace berth::api
