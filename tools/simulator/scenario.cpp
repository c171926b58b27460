#include <berth/error.h>

#include "manifests/field.h"
#include "tools/simulator/made_up.h"
#include "tools/simulator/trace.h"

namespace berth::simulator {
namespace {

using engine::Kind;
using manifests::Field;

constexpr std::size_t most_objects = 200'000;
constexpr std::size_t most_workloads = 5'000'000;

class ScenarioReader {
 public:
  Trace read(const Field& root) {
    root.check(root.json().is_object() && root["cohorts"],
               "expected a scenario with a list of cohorts; manifests go after -f");
    root.expect({"topology", "resourceFlavor", "cohorts"});
    read_flavor(root["resourceFlavor"], root["topology"]);
    for (const Field& set : root["cohorts"].items(1)) {
      set.expect({"className", "count", "queuesSets"});
      for (int i = 0; i < set["count"].integer(0, most_objects); ++i) {
        const std::string cohort = unique(set["className"]);
        for (const Field& queues : set["queuesSets"].items()) read_queues(queues, cohort);
      }
    }
    trace_.site = {list_file(std::move(items_))};
    return std::move(trace_);
  }

 private:
  std::string unique(const Field& class_name) {
    const std::string stem = class_name.text(dns_label);
    return formatted("{}-{}", stem, numbers_[stem]++);
  }

  void read_flavor(const Field& flavor, const Field& topology) {
    flavor.expect({"name", "nodeLabel", "topologyName"});
    topology.expect({"name", "levels"});
    if (flavor["name"]) flavor_ = flavor["name"].text(subdomain);
    if (!topology) return items_.push_back(object(Kind::ResourceFlavor, flavor_));

    const std::string name = topology["name"].text(subdomain);
    const Json labels{{flavor["nodeLabel"] ? flavor["nodeLabel"].text(qualified_name) : "pool", "true"}};
    const auto levels = topology["levels"].items(1, 16);
    Json keys;
    for (const Field& level : levels) {
      level.expect({"name", "count", "nodeLabel", "capacity"});
      keys.push_back({{"nodeLabel", level["nodeLabel"].text(qualified_name)}});
    }
    items_.push_back(object(Kind::Topology, name, {{"levels", keys}}));
    items_.push_back(object(Kind::ResourceFlavor, flavor_, {{"nodeLabels", labels}, {"topologyName", name}}));
    add_nodes(levels, labels);
  }

  void add_nodes(std::span<const Field> levels, Json labels) {
    const Field& level = levels.front();
    for (int i = 0; i < level["count"].integer(1); ++i) {
      level["count"].check(items_.size() < most_objects, formatted("makes more than {} nodes", most_objects));
      const std::string name = unique(level["name"]);
      labels[level["nodeLabel"].text()] = name;
      if (levels.size() > 1) {
        add_nodes(levels.subspan(1), labels);
        continue;
      }
      Json& node = items_.emplace_back(object(Kind::Node, name));
      node["metadata"]["labels"] = labels;
      node["status"] = {{"allocatable", {{"pods", 110}}},
                        {"conditions", Json::array({{{"type", "Ready"}, {"status", "True"}}})}};
      for (const auto& [resource, amount] : level["capacity"].required().entries(&qualified_name)) {
        node["status"]["allocatable"][resource] = amount.non_negative_quantity().text();
      }
    }
  }

  void read_queues(const Field& set, const std::string& cohort) {
    set.expect({"className", "count", "nominalQuota", "borrowingLimit", "reclaimWithinCohort", "withinClusterQueue",
                "workloadsSets"});
    Json quota{{"nominalQuota", set["nominalQuota"].non_negative_quantity().text()}};
    if (set["borrowingLimit"]) quota["borrowingLimit"] = set["borrowingLimit"].non_negative_quantity().text();
    Json spec{{"cohortName", cohort}};
    for (const char* policy : {"reclaimWithinCohort", "withinClusterQueue"}) {
      if (set[policy]) spec["preemption"][policy] = name_of(set[policy].choice<engine::PreemptionPolicy>());
    }
    for (int i = 0; i < set["count"].integer(0); ++i) {
      set["count"].check(items_.size() < most_objects, formatted("makes more than {} objects", most_objects));
      const std::string name = unique(set["className"]);
      add_queue(items_, name, flavor_, quota, spec);
      for (const Field& workloads : set["workloadsSets"].items()) read_workloads(workloads, name);
    }
  }

  void read_workloads(const Field& set, const std::string& queue) {
    using std::chrono::milliseconds;
    set.expect({"count", "creationIntervalMs", "workloads"});
    const milliseconds interval(set["creationIntervalMs"] ? set["creationIntervalMs"].integer(0, 86'400'000) : 0);
    std::vector<Arrival> round;
    for (const Field& workload : set["workloads"].items(1)) {
      round.push_back({.run_time = milliseconds(workload["runtimeMs"].integer(0)), .kind = trace_.kinds.size()});
      trace_.kinds.push_back({.class_name = workload["className"].text(),
                              .space = "default",
                              .queue = queue,
                              .priority = workload["priority"].optional_integer().value_or(0),
                              .definition = definition_of(workload)});
    }
    const auto count = static_cast<std::size_t>(set["count"].integer(0)) * round.size();
    set["count"].check(trace_.arrivals.size() + count <= most_workloads,
                       formatted("makes more than {} workloads", most_workloads));
    for (std::size_t i = 0; i < count; ++i) {
      trace_.arrivals.emplace_back(round[i % round.size()]).at = interval * static_cast<std::int64_t>(i + 1);
    }
  }

  std::shared_ptr<const manifests::WrittenDefinition> definition_of(const Field& workload) {
    auto& known = definitions_[&workload.json()];
    if (known) return known;
    workload.expect(
        {"className", "runtimeMs", "priority", "request", "podCount", "tasConstraint", "tasLevel", "sliceSize"});
    const int pods = workload["podCount"] ? workload["podCount"].integer(1, 1'000'000) : 1;
    Json topology;
    if (const Field constraint = workload["tasConstraint"]) {
      const std::string level = workload["tasLevel"].text(qualified_name);
      if (constraint.one_of(named("balanced", "required", "preferred")) > 0) {
        topology[constraint.text()] = level;
      } else {
        const int size = workload["sliceSize"].integer(1);
        workload["sliceSize"].check(pods % size == 0, "must divide podCount");
        topology = {{"podSetSliceRequiredTopology", level}, {"podSetSliceSize", size}};
      }
    }
    return known = gang_of(pods, workload["request"].non_negative_quantity().text(), topology);
  }

  Trace trace_;
  Json items_ = Json::array();
  std::string flavor_ = "default";
  ByName<int> numbers_;
  std::map<const Json*, std::shared_ptr<const manifests::WrittenDefinition>> definitions_;
};

}  // namespace

Trace read_scenario(const File& file) {
  Trace trace;
  manifests::read_document(file, [&](const Field& root) { trace = ScenarioReader().read(root); });
  trace.source = formatted("the scenario {}", file.name);
  trace.site_name = "the scenario's own";
  return trace;
}

}  // namespace berth::simulator
