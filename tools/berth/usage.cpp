#include <iostream>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "base/time.h"
#include "tools/berth/commands.h"
#include "tools/berth/moment.h"
#include "tools/berth/output.h"

namespace berth::tools {
namespace {

/// A spreadsheet would run text that begins like a formula, so that gets an apostrophe before it.
std::string csv_field(std::string text) {
  if (text.find_first_of("=+-@\t\r") == 0) text.insert(0, "'");
  if (text.find_first_of(",;\"\r\n") == std::string::npos) return text;
  return formatted("\"{}\"", join(split(text, '"'), "\"\""));
}

class UsageCommand final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.choice("--by", by_, {"queue", "user"}, "What to add up by (default: queue)");
    flags.add("--since", since_, formatted("From {} (default: the beginning)", moment_help));
    flags.add("--until", until_, "Likewise (default: now)");
    flags.choice("-o,--output", format_, {"json", "yaml", "csv"}, "The format (default: a table)");
  }

  int run(Session& session) override {
    const auto time = [&](std::string_view flag, const std::string& given) {
      return given.empty() ? "" : format_time(moment(flag, given, session).value());
    };
    const auto records = session.reader().usage(
        {.by_user = by_ == "user", .since = time("--since", since_), .until = time("--until", until_)});
    Json list = Json::array();
    std::vector<Row> rows{{by_ == "user" ? "USER" : "QUEUE", "WORKLOADS", "CORE-HOURS", "GPU-HOURS"}};
    if (format_ == "csv") rows[0] = {by_, "workloads", "core_hours", "gpu_hours"};
    for (const auto& [name, workloads, core_hours, gpu_hours] : records) {
      list.push_back({{by_, name}, {"workloads", workloads}, {"core_hours", core_hours}, {"gpu_hours", gpu_hours}});
      rows.push_back(
          {format_ == "csv" ? csv_field(name) : name, cat(workloads), fixed(core_hours, 3), fixed(gpu_hours, 3)});
    }
    if (format_ == "csv") {
      for (const Row& row : rows) std::cout << join(row, ",") << "\r\n";
    } else if (format_.empty()) {
      print_table(rows);
    } else {
      print_document(list, format_);
    }
    return 0;
  }

 private:
  std::string by_ = "queue";
  std::string since_;
  std::string until_;
  std::string format_;
};

}  // namespace

CommandPtr make_usage() { return std::make_unique<UsageCommand>(); }

}  // namespace berth::tools
