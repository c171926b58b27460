#include <iostream>
#include <nlohmann/json.hpp>

#include "base/option_name.h"
#include "tools/berth/object_name.h"
#include "tools/berth/tables.h"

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
    for (std::size_t i = 0; i < list.size(); ++i) rows[i + 1].push_back(text_at(list[i], pointer));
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
                         text_at(pod_set["resourceUsage"][flavor.key()], ""), text_at(flavor.value(), "")});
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

void describe_workload(Client& client, const Query& query, const Json& workload) {
  const WorkloadRecord record = client.workloads(query).at(0);
  const Explanation why = client.why(record.name);
  std::vector<Row> facts{
      {"Name:", record.name.name},
      {"Namespace:", record.name.space},
      {"Uid:", record.uid},
      {"Submitted:", formatted("{} UTC by {}", short_time(record.created_at), record.submitted_by)},
      {"Queue:", cat(record.local_queue, record.cluster_queue.empty() ? "" : " -> ", record.cluster_queue)},
      {"Priority:", cat(record.priority)},
      {"State:", formatted("{}: {}", record.state, why.summary)}};
  for (const std::string& detail : why.details) facts.push_back({" ", detail});
  if (record.exit_code) facts.push_back({"Exit code:", cat(*record.exit_code)});
  print_table(facts);
  section("Pod sets",
          table_of(value_at(workload, "/spec/podSets"), {{"NAME", "/name"},
                                                         {"COUNT", "/count"},
                                                         {"REQUESTS", "/template/spec/containers/0/resources/requests"},
                                                         {"TOPOLOGY", "/topologyRequest"},
                                                         {"COMMAND", "/template/spec/containers/0/command"}}));
  describe_assignment(workload);
  describe_options(workload);
  const auto pods = client.pods(record.uid);
  section("Pods", pod_table(pods, false));
  section("Use", use_table(pods));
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
    const Json object = Json::parse(client.describe(query));
    if (names_workloads(query)) {
      describe_workload(client, query, object);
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
