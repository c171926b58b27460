#include "base/log.h"

#include <spdlog/logger.h>
#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/dup_filter_sink.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "base/json.h"
#include "base/time.h"

namespace berth {
namespace {

constexpr std::array spdlog_levels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn, spdlog::level::err};

class JsonLines final : public spdlog::formatter {
 public:
  void format(const spdlog::details::log_msg& entry, spdlog::memory_buf_t& into) override {
    const auto text = [](spdlog::string_view_t view) { return std::string(view.data(), view.size()); };
    Json line;
    line["time"] = SortableTime(std::chrono::floor<Duration>(entry.time)).text();
    line["level"] = text(spdlog::level::to_string_view(entry.level));
    line["message"] = text(entry.payload);
    into.append(json_text(line) + '\n');
  }
  [[nodiscard]] std::unique_ptr<spdlog::formatter> clone() const override { return std::make_unique<JsonLines>(); }
};

/// A logger for each level, so that warnings and errors do not end each other's run of repeats.
class Loggers {
 public:
  /// Never destroyed, since an executor's thread may log while the process exits.
  static Loggers& all() {
    static auto* const loggers = new Loggers();
    return *loggers;
  }

  void configure(LogLevel least, LogFormat format) {
    for (spdlog::logger& logger : loggers_) logger.set_level(spdlog_levels.at(static_cast<std::size_t>(least)));
    format == LogFormat::Json ? output_->set_formatter(std::make_unique<JsonLines>()) : output_->set_pattern("%+");
  }

  void write(LogLevel level, const std::string& message) {
    const auto index = static_cast<std::size_t>(level);
    loggers_[index].log(spdlog_levels.at(index), spdlog::string_view_t(message));
  }

 private:
  Loggers() {
    for (const LogLevel level : all_values<LogLevel>())
      loggers_.emplace_back("berth", level < LogLevel::Warning ? output_ : without_repeats());
  }

  spdlog::sink_ptr without_repeats() {
    auto filter = std::make_shared<spdlog::sinks::dup_filter_sink_mt>(std::chrono::minutes(1));
    filter->add_sink(output_);
    return filter;
  }

  spdlog::sink_ptr output_ = std::make_shared<spdlog::sinks::stderr_sink_mt>();
  std::vector<spdlog::logger> loggers_;
};

}  // namespace

void configure_log(LogLevel least, LogFormat format) { Loggers::all().configure(least, format); }

void log_debug(const std::string& message) { Loggers::all().write(LogLevel::Debug, message); }
void log_info(const std::string& message) { Loggers::all().write(LogLevel::Info, message); }
void log_warning(const std::string& message) { Loggers::all().write(LogLevel::Warning, message); }
void log_error(const std::string& message) { Loggers::all().write(LogLevel::Error, message); }

}  // namespace berth
