#include "api/operations/job_manifest.h"

#include <berth/error.h>

#include <nlohmann/json.hpp>

#include "base/names.h"
#include "manifests/definition.h"
#include "manifests/job_annotations.h"
#include "manifests/manifest.h"

namespace berth::api {

using namespace engine;

namespace {

[[noreturn]] void refuse(const std::string& message) { throw Error(Error::Code::Invalid, message); }

const ClusterQueue* queue_of(const Job& job, const Objects& objects) {
  const LocalQueue* local = lookup(objects.local_queues, Name{.name = job.queue, .space = job.name.space});
  if (local) return lookup(objects.cluster_queues, local->cluster_queue);
  std::vector<std::string> names;
  for (const auto& [name, queue] : objects.local_queues) {
    if (name.space == job.name.space && names.size() < 20) names.push_back(name.name);
  }
  throw Error(Error::Code::NotFound,
              formatted("--queue: namespace {} has no LocalQueue {}{}", job.name.space, job.queue,
                        names.empty() ? "" : formatted("; it has {}", join(names, ", "))));
}

/// The levels of the topologies that the queue's flavors use.
std::vector<std::string> levels_of(const ClusterQueue* queue, const Objects& objects) {
  std::vector<std::string> keys;
  for (const std::string& name : queue ? queue->flavor_names() : std::vector<std::string>()) {
    const ResourceFlavor* flavor = lookup(objects.flavors, name);
    const Topology* topology = flavor ? lookup(objects.topologies, flavor->topology) : nullptr;
    if (!topology) continue;
    std::ranges::copy_if(topology->levels, std::back_inserter(keys),
                         [&](const auto& key) { return !contains(keys, key); });
  }
  return keys;
}

std::string resolve_level(std::string_view flag, const std::string& given, const std::vector<std::string>& keys) {
  if (contains(keys, given)) return given;
  std::vector<std::string> matches;
  std::ranges::copy_if(keys, std::back_inserter(matches), [&](const std::string& key) {
    return key.ends_with(given) || (given == "host" && key == hostname_label);
  });
  if (matches.size() == 1) return matches.front();
  if (keys.empty()) refuse(formatted("{}: no flavor of this queue has a topology", flag));
  refuse(formatted("{}: level {}{}{}", flag, given, matches.empty() ? " is none of " : " could be any of ",
                   join(matches.empty() ? keys : matches, ", ")));
}

Json topology_request(const Job& job, const std::vector<std::string>& keys) {
  Json request;
  if (!job.required_level.empty()) request["required"] = resolve_level("--require", job.required_level, keys);
  if (!job.preferred_level.empty()) request["preferred"] = resolve_level("--prefer", job.preferred_level, keys);
  int outer = job.pods;
  for (const auto& [level, size] : job.slices) {
    if (size < 1 || outer % size != 0)
      refuse(formatted("--slice: {}={} does not divide {}", level, size, counted(outer, "pod")));
    request["podsetSliceRequiredTopologyConstraints"].push_back(
        {{"topology", resolve_level("--slice", level, keys)}, {"size", size}});
    outer = size;
  }
  return request;
}

Json on_name(std::string_view test, const std::string& node) {
  return {{"key", "metadata.name"}, {"operator", test}, {"values", Json::array({node})}};
}

void check_nodes_exist(const Job& job, const Objects& objects) {
  for (const auto& [flag, names] : {std::pair("--node", job.nodes), std::pair("--exclude", job.excluded_nodes)}) {
    for (const std::string& name : names) {
      if (!objects.nodes.contains(name))
        throw Error(Error::Code::NotFound, formatted("{}: there is no node {}; see: berth get nodes", flag, name));
    }
  }
}

/// Any of the terms may match, and each can name only one node to be on.
Json node_affinity(const Job& job) {
  Json terms = Json::array();
  for (const std::string& node : job.nodes) {
    if (!contains(job.excluded_nodes, node)) terms.push_back({{"matchFields", Json::array({on_name("In", node)})}});
  }
  if (terms.empty() && !job.nodes.empty()) refuse("--exclude leaves none of the nodes of --node");
  for (const std::string& node : job.nodes.empty() ? job.excluded_nodes : std::vector<std::string>())
    terms[0]["matchFields"].push_back(on_name("NotIn", node));
  return {{"nodeAffinity", {{"requiredDuringSchedulingIgnoredDuringExecution", {{"nodeSelectorTerms", terms}}}}}};
}

/// Quota alone chooses a flavor that has no topology, and might choose one that has none of the job's nodes.
std::vector<std::string> flavors_for(const Job& job, const ClusterQueue* queue, const Objects& objects) {
  if (!job.flavors.empty() || job.nodes.empty() || !queue) return job.flavors;
  std::vector<std::string> names = queue->flavor_names();
  const auto removed = std::erase_if(names, [&](const std::string& name) {
    const ResourceFlavor* flavor = lookup(objects.flavors, name);
    return flavor && std::ranges::none_of(job.nodes, [&](const std::string& node) {
             return NodeFilter{.selector = flavor->node_labels}.accepts_node(node, objects.nodes.at(node).labels, {});
           });
  });
  if (names.empty()) refuse("--node: no flavor of this queue has any of these nodes");
  return removed > 0 ? names : job.flavors;
}

void add_wishes(const Job& job, Json& annotations) {
  namespace keys = manifests::annotation;
  for (const auto& [key, is_set] :
       {std::pair(keys::exclusive, job.exclusive), {keys::spread, job.spread}, {keys::once, job.once}}) {
    if (is_set) annotations[key] = "true";
  }
  if (job.requeue) annotations[keys::requeue] = *job.requeue ? "true" : "false";
  if (!job.warning_signal.empty()) annotations[keys::signal] = job.warning_signal;
  if (!job.not_before.empty()) annotations[keys::begin] = job.not_before;
}

Json pod_set(const Job& job, const std::vector<std::string>& levels) {
  Json container{{"name", "main"},
                 {"command", job.command},
                 {"workingDir", job.directory},
                 {"resources", {{"requests", job.resources}}}};
  if (!job.image.empty()) container["image"] = job.image;
  if (const std::string* memory = lookup(job.resources, "memory")) container["resources"]["limits"]["memory"] = *memory;
  for (const auto& [name, value] : job.environment) container["env"].push_back({{"name", name}, {"value", value}});
  Json spec{{"containers", Json::array({container})}, {"terminationGracePeriodSeconds", job.grace_seconds}};
  if (!job.nodes.empty() || !job.excluded_nodes.empty()) spec["affinity"] = node_affinity(job);
  return {{"count", job.pods}, {"template", {{"spec", spec}}}, {"topologyRequest", topology_request(job, levels)}};
}

Json annotations(const Job& job, const std::string& array_uid, const ClusterQueue* queue, const Objects& objects) {
  Json policy{{"origin", name_of(Origin::Command)}, {"environment", job.base_environment}};
  for (const auto& [key, text] : {std::pair("envFile", job.environment_file),
                                  {"script", job.script},
                                  {"output", job.output_file},
                                  {"error", job.error_file}}) {
    if (!text.empty()) policy[key] = text;
  }
  if (job.umask) policy["umask"] = *job.umask;
  // As text, since many JSON tools round integers this large.
  for (const auto& [name, most] : job.limits) policy["limits"][name] = cat(most);
  if (job.retries != 0) policy["retries"] = job.retries;
  if (job.interaction != Interaction::None) policy["interaction"] = name_of(job.interaction);
  for (const auto& [name, on] : job.after) policy["after"].push_back({{"name", name}, {"on", name_of(on)}});
  if (!array_uid.empty()) policy["array"] = {{"name", job.name.name}, {"uid", array_uid}};
  if (!array_uid.empty() && job.array_limit) policy["array"]["mostAtOnce"] = *job.array_limit;
  Json all{{manifests::run_policy_key, policy.dump()}};
  for (const std::string& flavor : job.flavors) {
    if (!queue || contains(queue->flavor_names(), flavor)) continue;
    refuse(formatted("--flavor: {} is none of this queue's flavors: {}", flavor, join(queue->flavor_names(), ", ")));
  }
  if (const auto flavors = flavors_for(job, queue, objects); !flavors.empty())
    all[manifests::allowed_flavors_key] = join(flavors, ",");
  add_wishes(job, all);
  return all;
}

}  // namespace

Json job_manifest(const Job& job, const std::string& array_uid, const Objects& objects) {
  const ClusterQueue* queue = queue_of(job, objects);
  check_nodes_exist(job, objects);
  Json spec{{"queueName", job.queue}, {"podSets", Json::array({pod_set(job, levels_of(queue, objects))})}};
  if (job.time_limit_seconds) spec["maximumExecutionTimeSeconds"] = *job.time_limit_seconds;
  if (job.held) spec["active"] = false;
  try {
    // Only a dump checks the encoding.
    std::ignore = spec.dump();
    const Json metadata{
        {"name", job.name.name}, {"labels", job.labels}, {"annotations", annotations(job, array_uid, queue, objects)}};
    return Json{{"apiVersion", manifests::kueue_version}, {"kind", "Workload"}, {"metadata", metadata}, {"spec", spec}};
  } catch (const Json::type_error&) {
    refuse("the command or script, its directory and its environment must be UTF-8 text");
  }
}

}  // namespace berth::api
