#include "manifests/admission.h"

#include <nlohmann/json.hpp>

#include "manifests/definition.h"
#include "manifests/selectors.h"

namespace berth::manifests {

using namespace engine;

namespace {

constexpr std::size_t most_domains_in_a_slice = 100'000;

/// The values of one level for the domains of one slice.
std::vector<std::string> read_level_values(const Field& level, std::size_t count) {
  level.expect({"universal", "individual"});
  const Field each = level["individual"];
  level.check(!each != !level["universal"], "needs exactly one of universal and individual");
  std::vector<std::string> values;
  if (!each) values.assign(count, level["universal"].text(label_value));
  each.expect({"prefix", "roots", "suffix"});
  for (const Field& root : each["roots"].items(each ? count : 0, count)) {
    values.push_back(cat(each["prefix"].optional_text(), root.text(), each["suffix"].optional_text()));
    root.check(label_value.accepts(values.back()), formatted("{} is not a label value", values.back()));
  }
  return values;
}

void read_slice(const Field& slice, TopologyAssignment& assignment) {
  slice.expect({"domainCount", "valuesPerLevel", "podCounts"});
  const auto count = static_cast<std::size_t>(slice["domainCount"].integer(1, most_domains_in_a_slice));
  slice.check(assignment.domains.size() + count <= most_pods,
              "the assignment has more domains than a pod set has pods");
  const Field counts = slice["podCounts"].required();
  counts.expect({"universal", "individual"});
  counts.check(!counts["individual"] != !counts["universal"], "needs exactly one of universal and individual");
  const auto each = counts["individual"].items(counts["universal"] ? 0 : count, count);

  std::vector<std::vector<std::string>> paths(count);
  for (const Field& level : slice["valuesPerLevel"].items(assignment.levels.size(), assignment.levels.size())) {
    auto values = read_level_values(level, count);
    for (std::size_t i = 0; i < count; ++i) paths[i].push_back(std::move(values[i]));
  }
  for (std::size_t i = 0; i < count; ++i) {
    assignment.domains.push_back(
        {.path = join(paths[i], "/"), .count = (each.empty() ? counts["universal"] : each[i]).integer(1, most_pods)});
  }
}

void read_full_paths(const Field& field, TopologyAssignment& assignment) {
  assignment.path_levels = field["pathLevels"].texts(&qualified_name);
  const auto paths = field["paths"].items(assignment.domains.size(), assignment.domains.size());
  for (std::size_t i = 0; i < paths.size(); ++i) {
    std::string& listed = assignment.domains[i].path;
    const std::string full = paths[i].text();
    paths[i].check(
        cat("/", full).ends_with(cat("/", listed)) && std::ranges::all_of(split(full, '/'), label_value.accepts),
        "must be label values joined by '/', ending in those of the domain");
    listed = full;
  }
}

TopologyAssignment read_topology_assignment(const Field& field) {
  field.expect({"levels", field.reading().old_version ? "domains" : "slices", "pathLevels", "paths"});
  TopologyAssignment assignment;
  for (const Field& level : field["levels"].items(1, 16)) assignment.levels.push_back(level.text(qualified_name));
  for (const Field& slice : field["slices"].items(0, 1000)) read_slice(slice, assignment);
  for (const Field& domain : field["domains"].items()) {
    domain.expect({"values", "count"});
    const auto values = domain["values"].texts(&label_value);
    domain["values"].check(values.size() == assignment.levels.size(), "needs one value for each level");
    assignment.domains.push_back({.path = join(values, "/"), .count = domain["count"].integer(1, most_pods)});
  }
  assignment.path_levels = assignment.levels;
  if (assignment.host_level()) assignment.levels = {assignment.levels.back()};
  if (field["paths"]) read_full_paths(field, assignment);
  return assignment;
}

PodSetAssignment read_pod_set_assignment(const Field& field, const PodSet& pod_set) {
  field.expect({"name", "count", "flavors", "resourceUsage", "topologyAssignment", "delayedTopologyRequest"});
  PodSetAssignment assignment{.name = pod_set.name,
                              .count = field["count"] ? field["count"].integer(0, most_pods) : pod_set.count};
  Resources usage = read_resources(field["resourceUsage"]);
  for (const auto& [resource, flavor] : field["flavors"].entries(&qualified_name)) {
    const Amount amount = usage[resource].amount(resource);
    field["resourceUsage"][resource].check(assignment.count == 0 || amount % assignment.count == 0,
                                           formatted("is not a multiple of the count of {}", assignment.count));
    assignment.resources.push_back({.resource = resource, .flavor = flavor.text(subdomain), .amount = amount});
  }
  if (const Field topology = field["topologyAssignment"]) assignment.topology = read_topology_assignment(topology);
  return assignment;
}

/// One entry if they are all the same, else each.
Json universal_or(Json values, const auto& wrap_individual) {
  if (std::ranges::adjacent_find(values, std::not_equal_to()) == values.end()) return {{"universal", values[0]}};
  return {{"individual", wrap_individual(std::move(values))}};
}

Json write_slice(const TopologyAssignment& assignment, std::span<const DomainAssignment> domains) {
  Json counts = Json::array();
  std::vector<Json> columns(assignment.levels.size());
  for (const DomainAssignment& domain : domains) {
    counts.push_back(domain.count);
    auto values = assignment.values(domain);
    for (std::size_t i = 0; i < columns.size(); ++i) columns[i].push_back(std::move(values[i]));
  }
  for (Json& column : columns)
    column = universal_or(std::move(column), [](Json roots) { return Json{{"roots", std::move(roots)}}; });
  return {{"domainCount", domains.size()},
          {"podCounts", universal_or(std::move(counts), std::identity())},
          {"valuesPerLevel", columns}};
}

Json write_topology_assignment(const TopologyAssignment& assignment, Form form) {
  Json written{{"levels", assignment.levels}, {"slices", Json::array()}};
  for (std::span rest(assignment.domains); !rest.empty();) {
    const std::size_t count = std::min(rest.size(), most_domains_in_a_slice);
    written["slices"].push_back(write_slice(assignment, rest.first(count)));
    rest = rest.subspan(count);
  }
  if (form == Form::Kueue || assignment.path_levels == assignment.levels) return written;
  written["pathLevels"] = assignment.path_levels;
  for (const DomainAssignment& domain : assignment.domains) written["paths"].push_back(domain.path);
  return written;
}

}  // namespace

std::size_t read_pod_set_name(const Field& name, const std::vector<PodSet>& pod_sets) {
  const std::string wanted = name ? name.text() : "main";
  const PodSet* found = find_by(pod_sets, &PodSet::name, wanted);
  if (!found) name.fail(formatted("the workload has no pod set {}", wanted));
  return static_cast<std::size_t>(found - pod_sets.data());
}

Admission read_admission(const Field& field, const std::vector<PodSet>& pod_sets, Time held_from) {
  field.expect({"clusterQueue", "podSetAssignments", "attempt", "option", "heldFrom"});
  Admission admission{.attempt = field["attempt"].optional_integer(1).value_or(1),
                      .cluster_queue = field["clusterQueue"].text(subdomain),
                      .option = field["option"].optional_text(subdomain),
                      .held_from = field["heldFrom"].optional_time().value_or(held_from),
                      .pod_sets = std::vector<PodSetAssignment>(pod_sets.size())};
  Distinct names;
  for (const Field& item : field["podSetAssignments"].items(pod_sets.size(), pod_sets.size())) {
    const std::size_t index = read_pod_set_name(item["name"], pod_sets);
    names.add(item, pod_sets[index].name);
    admission.pod_sets[index] = read_pod_set_assignment(item, pod_sets[index]);
  }
  return admission;
}

bool placement_is_delayed(const Field& admission) {
  return std::ranges::any_of(admission["podSetAssignments"].items(), [](const Field& item) {
    return item["delayedTopologyRequest"].optional_text() == "Pending" && !item["topologyAssignment"];
  });
}

Json write_admission(const Admission& admission, Form form) {
  Json written{{"clusterQueue", admission.cluster_queue}};
  for (const PodSetAssignment& pod_set : admission.pod_sets) {
    Json entry{{"name", pod_set.name}, {"count", pod_set.count}};
    for (const auto& [resource, flavor, amount] : pod_set.resources) {
      entry["flavors"][resource] = flavor;
      entry["resourceUsage"][resource] = format_amount(resource, amount);
    }
    if (pod_set.topology) entry["topologyAssignment"] = write_topology_assignment(*pod_set.topology, form);
    written["podSetAssignments"].push_back(std::move(entry));
  }
  if (form == Form::Kueue) return written;
  written["attempt"] = admission.attempt;
  written["heldFrom"] = format_time(admission.held_from);
  if (!admission.option.empty()) written["option"] = admission.option;
  return written;
}

}  // namespace berth::manifests
