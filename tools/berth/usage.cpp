#include <iostream>
#include <nlohmann/json.hpp>

#include "base/public_json.h"
#include "base/text.h"
#include "base/time.h"
#include "tools/berth/commands.h"
#include "tools/berth/moment.h"
#include "tools/berth/output.h"
#include "tools/berth/standings.h"

namespace berth::tools {
namespace {

/// A spreadsheet would run text that begins like a formula, so that gets an apostrophe before it.
std::string csv_field(std::string text) {
  if (text.find_first_of("=+-@\t\r") == 0) text.insert(0, "'");
  if (text.find_first_of(",;\"\r\n") == std::string::npos) return text;
  return formatted("\"{}\"", join(split(text, '"'), "\"\""));
}

void print_csv(const Row& keys, const Json& list) {
  std::cout << join(keys, ",") << "\r\n";
  for (const Json& item : list) {
    Row row;
    for (const std::string& key : keys) {
      const Json& value = item[key];
      row.push_back(value.is_string() ? csv_field(value) : value.is_number_float() ? fixed(value, 3) : value.dump());
    }
    std::cout << join(row, ",") << "\r\n";
  }
}

class UsageCommand final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.choice("--by", by_, {"queue", "user", "account"},
                 "What to add up by (default: queue, or user with --efficiency)");
    flags.add("--efficiency", efficiency_, "Show how much of what they requested the pods that have ended used");
    flags.add("--since", since_, formatted("From {} (default: the beginning)", moment_help));
    flags.add("--until", until_, "Likewise (default: now)");
    flags.choice("-o,--output", format_, {"json", "yaml", "csv"}, "The format (default: a table)");
  }

  int run(Session& session) override {
    const auto time = [&](std::string_view flag, const std::string& given) {
      return given.empty() ? "" : format_time(moment(flag, given, session).value());
    };
    if (by_.empty()) by_ = efficiency_ ? "user" : "queue";
    const UsageQuery query{.by_user = by_ == "user",
                           .since = time("--since", since_),
                           .until = time("--until", until_),
                           .by_account = by_ == "account"};
    efficiency_ ? print_efficiency(session.reader().efficiency(query)) : print_usage(session.reader().usage(query));
    if (by_ == "user" && !efficiency_ && format_.empty()) print_standings(session.reader().standings());
    return 0;
  }

 private:
  void print_usage(const std::vector<UsageRecord>& records) const {
    std::vector<Row> rows{{uppercase(by_), "WORKLOADS", "CORE-HOURS", "GPU-HOURS"}};
    for (const auto& [name, workloads, core_hours, gpu_hours] : records)
      rows.push_back({name, cat(workloads), fixed(core_hours, 3), fixed(gpu_hours, 3)});
    print(rows, records);
  }

  /// Whoever has left most cores idle comes first.
  void print_efficiency(std::vector<EfficiencyRecord> records) const {
    const auto part = [](double used, double requested) {
      return requested > 0 ? fixed(100 * used / requested, 0) + "%" : "";
    };
    std::ranges::stable_sort(records, {},
                             [](const EfficiencyRecord& each) { return each.used_core_hours - each.core_hours; });
    std::vector<Row> rows{{uppercase(by_), "PODS", "CORE-HOURS", "USED", "GIB-HOURS", "PEAK", "GPU-HOURS", "USED"}};
    for (const EfficiencyRecord& each : records) {
      rows.push_back({each.name, cat(each.pods), fixed(each.core_hours, 3), part(each.used_core_hours, each.core_hours),
                      fixed(each.memory_gib_hours, 3), part(each.peak_memory_gib_hours, each.memory_gib_hours),
                      fixed(each.gpu_hours, 3), part(each.used_gpu_hours, each.gpu_hours)});
    }
    print(rows, records);
  }

  /// The table is for people. The other formats have the members of the records.
  template <class Record>
  void print(const std::vector<Row>& table, const std::vector<Record>& records) const {
    if (format_.empty()) return print_table(table);
    Row keys;
    for_each_member<Record>([&](auto member) { keys.emplace_back(keys.empty() ? by_ : member.name); });
    Json list = to_tree(records);
    for (Json& item : list) {
      item[by_] = item["name"];
      item.erase("name");
    }
    format_ == "csv" ? print_csv(keys, list) : print_document(list, format_);
  }

  std::string by_;
  bool efficiency_ = false;
  std::string since_;
  std::string until_;
  std::string format_;
};

}  // namespace

CommandPtr make_usage() { return std::make_unique<UsageCommand>(); }

}  // namespace berth::tools
