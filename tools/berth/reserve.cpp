#include <iostream>
#include <nlohmann/json.hpp>

#include "base/host_list.h"
#include "tools/berth/commands.h"
#include "tools/berth/dry_run.h"
#include "tools/berth/flag_values.h"
#include "tools/berth/moment.h"
#include "tools/berth/output.h"

namespace berth::tools {
namespace {

class ReserveCommand final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.add("name", name_, "Of the new NodeReservation", Flags::Need::Required);
    flags.add("--nodes", nodes_, "Nodes, as in h1,h2 or h[1-8]; may be repeated");
    flags.add("-l,--selector", labels_, "In place of those: all nodes with these labels, as in rack=r1");
    flags.add("--from", from_, "When it begins, as in 22:00, 2030-01-31T09:00 or now+2h (default: now)");
    flags.add("--for", length_, "How long it lasts, as in 4h or 2d");
    flags.add("--until", until_, "In place of that: when it ends");
    flags.add("--users", users_, "Who may run jobs in it, as in ci,@staff (default: only admins)");
    flags.add("--reason", reason_, "Why, for those whom it keeps waiting");
    flags.dry_run(request_.dry_run, format_);
  }

  int run(Session& session) override {
    const Json spec = make_spec(parse_time(session.globals().now).value_or(std::chrono::floor<Seconds>(wall_time())));
    const Json object{
        {"apiVersion", "berth/v1"}, {"kind", "NodeReservation"}, {"metadata", {{"name", name_}}}, {"spec", spec}};
    request_.files = {{.name = "", .text = json_text(object)}};
    Applied result;
    session.call([&](Client& client) { result = client.apply(request_); });
    print_warnings(result.warnings);
    if (result.outlook) {
      print_dry_run(*result.outlook, format_);
      return 0;
    }
    session.ensure_server();
    std::cout << formatted("nodereservation/{} created, from {} until {}\n", name_, text_at(spec, "/from"),
                           text_at(spec, "/until"));
    return 0;
  }

 private:
  [[nodiscard]] Json make_spec(Time now) const {
    if (nodes_.empty() == labels_.empty()) throw UsageError("give either --nodes or --selector");
    if (length_.empty() == until_.empty()) throw UsageError("give either --for or --until");
    const Time from = coming_moment("--from", from_, now);
    const Time until = until_.empty() ? from + duration("--for", length_) : coming_moment("--until", until_, now);
    if (until <= from)
      throw UsageError(
          formatted("--until: {} is not later than its beginning, {}", format_time(until), format_time(from)));

    Json spec{{"from", format_time(from)}, {"until", format_time(until)}};
    const auto hosts = expand_hosts(join(nodes_, ","));
    if (!hosts) throw UsageError(formatted("--nodes: {} is not a list such as h1,h2 or h[1-8]", join(nodes_, ",")));
    if (!nodes_.empty()) spec["nodes"] = *hosts;
    for (const std::string& label : comma_lists(labels_)) {
      const auto [key, value] = name_and_value("--selector", label, "KEY=VALUE");
      spec["nodeSelector"][key] = value;
    }
    if (!users_.empty()) spec["users"] = comma_lists(users_);
    if (!reason_.empty()) spec["reason"] = reason_;
    return spec;
  }

  std::string name_;
  std::vector<std::string> nodes_;
  std::vector<std::string> labels_;
  std::string from_ = "now";
  std::string length_;
  std::string until_;
  std::vector<std::string> users_;
  std::string reason_;
  Apply request_{.create_only = true};
  std::string format_;
};

}  // namespace

CommandPtr make_reserve() { return std::make_unique<ReserveCommand>(); }

}  // namespace berth::tools
