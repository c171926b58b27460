#include <iostream>
#include <nlohmann/json.hpp>

#include "base/option_name.h"
#include "base/signals.h"
#include "tools/berth/array_summary.h"
#include "tools/berth/object_name.h"
#include "tools/berth/selection_flags.h"
#include "tools/berth/tables.h"
#include "tools/berth/wishes.h"

namespace berth::tools {
namespace {

constexpr std::int64_t events_shown = 30;

void section(const std::string& title, const std::vector<Row>& rows) {
  if (rows.size() < 2) return;
  std::cout << '\n' << title << ":\n";
  print_table(rows, "  ");
}

/// A row for each item of a list, with a column for each (heading, pointer).
std::vector<Row> table_of(const Json& list, const std::vector<std::pair<std::string, std::string>>& columns) {
  std::vector<Row> rows(list.size() + 1);
  for (const auto& [heading, pointer] : columns) {
    rows[0].push_back(heading);
    for (std::size_t i = 0; i < list.size(); ++i) {
      const Json& value = value_at(list[i], pointer);
      rows[i + 1].push_back(value.is_array() ? join(value.get<Row>(), ",") : text_at(value, ""));
    }
  }
  return rows;
}

/// A domain of an assignment, with those within it in rank order.
struct Branch {
  std::string name;
  int pods = 0;
  std::vector<Branch> children;

  void add(const std::string& path, int count) {
    Branch* branch = this;
    pods += count;
    for (const std::string& step : split(path, '/')) {
      if (branch->children.empty() || branch->children.back().name != step) branch->children.push_back({step});
      branch = &branch->children.back();
      branch->pods += count;
    }
  }

  void draw(const std::string& own_prefix, const std::string& prefix, std::vector<Row>& rows) const {
    rows.push_back({own_prefix + name, counted(pods, "pod")});
    for (const Branch& child : children) {
      const bool last = &child == &children.back();
      child.draw(prefix + (last ? "└─ " : "├─ "), prefix + (last ? "   " : "│  "), rows);
    }
  }
};

void describe_assignment(const Json& workload) {
  std::vector<Row> flavors{{"PODSET", "PODS", "RESOURCE", "AMOUNT", "FLAVOR"}};
  for (const Json& pod_set : value_at(workload, "/status/admission/podSetAssignments")) {
    for (const auto& flavor : value_at(pod_set, "/flavors").items()) {
      flavors.push_back({text_at(pod_set, "/name"), text_at(pod_set, "/count"), flavor.key(),
                         plain_amount(flavor.key(), text_at(pod_set["resourceUsage"][flavor.key()], "")),
                         text_at(flavor.value(), "")});
    }
  }
  section("Quota", flavors);

  std::vector<Row> tree;
  for (const Json& pod_set : value_at(workload, "/derived/placement")) {
    Branch root{text_at(pod_set, "/podSet")};
    for (const Json& domain : value_at(pod_set, "/domains")) root.add(text_at(domain, "/path"), domain["pods"]);
    root.draw("", "", tree);
  }
  section("Placement", tree);
}

void describe_options(const Json& workload) {
  const Json& options = value_at(workload, "/status/options");
  section("Options", table_of(options, {{"RANK", "/rank"},
                                        {"NAME", "/name"},
                                        {"STATE", "/state"},
                                        {"REASON", "/reason"},
                                        {"ACTIVATES", "/activatesAt"},
                                        {"EXPIRES", "/expiresAt"},
                                        {"FLAVORS", "/flavors"}}));
  const std::vector<std::pair<std::string, std::string>> columns{
      {"NAME", "/name"}, {"STATE", "/state"}, {"MESSAGE", "/message"}};
  if (options.empty()) section("Checks", table_of(value_at(workload, "/status/admissionChecks"), columns));
  for (const Json& option : options) {
    section(formatted("Checks of {}", option_full_name(text_at(workload, "/metadata/name"), text_at(option, "/name"))),
            table_of(value_at(option, "/admissionChecks"), columns));
  }
}

void print_facts(const WorkloadRecord& record, const Explanation& why, const std::vector<Row>& more) {
  std::vector<Row> facts{
      {"Name:", record.name.name},
      {"Namespace:", record.name.space},
      {"Id:", record.id > 0 ? cat(record.id) : ""},
      {"Uid:", record.uid},
      {"Submitted:", formatted("{} UTC by {}", short_time(record.created_at), record.submitted_by)},
      {"Queue:", cat(record.local_queue, record.cluster_queue.empty() ? "" : " -> ", record.cluster_queue)},
      {"Priority:", cat(record.priority)},
      {"State:", formatted("{}: {}", why.state, why.summary)}};
  for (const std::string& detail : why.details) facts.push_back({" ", detail});
  facts.push_back({"Exit code:", record.exit_code ? describe_exit(*record.exit_code) : ""});
  facts.push_back({"Time:", run_time(record)});
  facts.insert(facts.end(), more.begin(), more.end());
  std::erase_if(facts, [](const Row& row) { return row.back().empty(); });
  print_table(facts);
}

void describe_array(Client& client, const std::vector<WorkloadRecord>& tasks) {
  const WorkloadRecord& first = tasks.front();
  const Json model = Json::parse(client.get({.name = first.name.name, .space = first.name.space}));
  const WorkloadRecord whole{.name = {.name = first.array, .space = first.name.space},
                             .submitted_by = first.submitted_by,
                             .local_queue = first.local_queue,
                             .cluster_queue = first.cluster_queue,
                             .priority = first.priority,
                             .created_at = first.created_at,
                             .time_limit_seconds = first.time_limit_seconds};
  print_facts(whole, explain_array(client, tasks), wishes_of(model));
}

void describe_workload(Client& client, const WorkloadRecord& record, const Json& workload) {
  constexpr std::ptrdiff_t steps_shown = 20;
  print_facts(record, client.why(record.name), wishes_of(workload));
  describe_assignment(workload);
  describe_options(workload);
  const auto pods = client.pods(record.uid);
  section("Pods", pod_table(pods, false));
  section("Use", use_table(pods));
  const auto steps = client.steps({.workload_uid = record.uid});
  section(std::ssize(steps) > steps_shown ? formatted("Steps (the last {} of {})", steps_shown, steps.size()) : "Steps",
          step_table({steps.end() - std::min(steps_shown, std::ssize(steps)), steps.end()}));
}

void describe_object(Json object) {
  const Json derived = object["derived"];
  object.erase("derived");
  std::cout << to_yaml(object);
  if (!derived.contains("nodes")) return;
  std::cout << "\nNodes in its topology: " << derived["nodes"] << '\n';
  section("Nodes left out", table_of(derived["nodesLeftOut"], {{"NODE", "/name"}, {"BECAUSE IT", "/reason"}}));
}

class DescribeCommand final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.add("kind", query_.kind, "A kind, KIND/NAME, or just a workload's name", Flags::Need::Required);
    flags.add("name", query_.name, "The object");
  }

  int run(Session& session) override {
    Query query = in_session(query_, session, false);
    if (query.name.empty() && !is_configuration(query.kind)) query.name = std::exchange(query.kind, "Workload");
    Client& client = session.reader();
    const auto found = names_workloads(query) ? client.workloads(with_range(query)) : std::vector<WorkloadRecord>();
    if (!found.empty() && found.front().name.name != query.name) {
      describe_array(client, found);
      return 0;
    }
    const Json object = Json::parse(client.describe(query));
    if (!found.empty()) {
      describe_workload(client, found.front(), object);
    } else {
      describe_object(object);
    }
    auto events = client.events({.kind = query.kind, .name = query.name, .space = query.space, .most = events_shown});
    std::erase_if(events, [&](const EventRecord& event) { return event.uid != text_at(object, "/metadata/uid"); });
    section("Events", event_table(events, false));
    return 0;
  }

 private:
  Query query_;
};

}  // namespace

CommandPtr make_describe() { return std::make_unique<DescribeCommand>(); }

}  // namespace berth::tools
