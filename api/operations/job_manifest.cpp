#include "api/operations/job_manifest.h"

#include <berth/error.h>

#include <nlohmann/json.hpp>

#include "api/operations/job_nodes.h"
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

void add_wishes(const Job& job, Json& annotations) {
  namespace keys = manifests::annotation;
  for (const auto& [key, is_set] : {std::pair(keys::exclusive, job.exclusive),
                                    {keys::spread, job.spread},
                                    {keys::once, job.once},
                                    {keys::signal_steps, job.warns_steps}}) {
    if (is_set) annotations[key] = "true";
  }
  if (job.requeue) annotations[keys::requeue] = *job.requeue ? "true" : "false";
  for (const auto& [key, text] : {std::pair(keys::signal, job.warning_signal),
                                  {keys::begin, job.not_before},
                                  {keys::title, job.title},
                                  {keys::account, job.account},
                                  {keys::reservation, job.reservation},
                                  {keys::notify, job.notify},
                                  {keys::notify_on, join(job.notify_on, ",")},
                                  {keys::comment, job.comment}}) {
    if (!text.empty()) annotations[key] = text;
  }
}

void add_mounts(const std::vector<Mount>& mounts, Json& spec) {
  for (const Mount& mount : mounts) {
    const std::string name = cat("mount-", spec["volumes"].size());
    Json host{{"path", mount.source}};
    if (mount.creates_source) host["type"] = "DirectoryOrCreate";
    spec["volumes"].push_back({{"name", name}, {"hostPath", host}});
    spec["containers"][0]["volumeMounts"].push_back(
        {{"name", name}, {"mountPath", mount.target}, {"readOnly", mount.read_only}});
  }
}

Json pod_set(const Job& job, const ClusterQueue* queue, const Objects& objects) {
  Json container{{"name", "main"},
                 {"command", job.command},
                 {"workingDir", job.directory},
                 {"resources", {{"requests", job.resources}}}};
  if (!job.image.empty()) container["image"] = job.image;
  if (const std::string* memory = lookup(job.resources, "memory")) container["resources"]["limits"]["memory"] = *memory;
  for (const auto& [name, value] : job.environment) container["env"].push_back({{"name", name}, {"value", value}});
  Json spec{{"containers", Json::array({container})}, {"terminationGracePeriodSeconds", job.grace_seconds}};
  add_mounts(job.mounts, spec);
  if (Json affinity = node_affinity(job, objects); !affinity.is_null()) spec["affinity"] = std::move(affinity);
  Json written{{"count", job.pods},
               {"template", {{"spec", spec}}},
               {"topologyRequest", topology_request(job, levels_of(queue, objects))}};
  if (job.least_pods) written["minCount"] = *job.least_pods;
  return written;
}

Json run_policy(const Job& job, const std::string& array_uid) {
  Json policy{{"origin", name_of(Origin::Command)}, {"environment", job.base_environment}};
  for (const auto& [key, text] : {std::pair("envFile", job.environment_file),
                                  {"script", job.script},
                                  {"output", job.output_file},
                                  {"error", job.error_file},
                                  {"input", job.input_file},
                                  {"fallbackDirectory", job.fallback_directory}}) {
    if (!text.empty()) policy[key] = text;
  }
  if (job.umask) policy["umask"] = *job.umask;
  // As text, since many JSON tools round integers this large.
  for (const auto& [name, most] : job.limits) policy["limits"][name] = cat(most);
  if (job.retries != 0) policy["retries"] = job.retries;
  if (job.interaction != Interaction::None) policy["interaction"] = name_of(job.interaction);
  if (job.slurm != Job::Slurm::None) policy["slurm"] = name_of(job.slurm);
  if (!job.notes.empty()) policy["notes"] = job.notes;
  for (const auto& [key, is_set] : {std::pair("waitsInVain", job.waits_in_vain),
                                    {"startsAfresh", job.starts_afresh},
                                    {"truncate", job.truncates_output}}) {
    if (is_set) policy[key] = true;
  }
  write_ties(job.after, job.after_any_one, job.singleton, policy);
  if (!array_uid.empty()) policy["array"] = {{"name", job.name.name}, {"uid", array_uid}};
  if (!array_uid.empty() && job.array_limit) policy["array"]["mostAtOnce"] = *job.array_limit;
  return policy;
}

Json annotations(const Job& job, const std::string& array_uid, const ClusterQueue* queue, const Objects& objects) {
  Json all{{manifests::run_policy_key, run_policy(job, array_uid).dump()}};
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

void write_ties(const std::vector<Job::After>& after, bool any_one, bool singleton, Json& policy) {
  for (const char* key : {"after", "afterAnyOne", "singleton"}) policy.erase(key);
  for (const auto& [name, on, each_task] : after) {
    policy["after"].push_back({{"name", name}, {"on", name_of(on)}});
    if (each_task) policy["after"].back()["eachTask"] = true;
  }
  if (any_one) policy["afterAnyOne"] = true;
  if (singleton) policy["singleton"] = true;
}

Json job_manifest(const Job& job, const std::string& array_uid, const Objects& objects) {
  const ClusterQueue* queue = queue_of(job, objects);

  Json spec{{"queueName", job.queue}, {"podSets", Json::array({pod_set(job, queue, objects)})}};
  if (job.time_limit_seconds) spec["maximumExecutionTimeSeconds"] = *job.time_limit_seconds;
  if (job.held) spec["active"] = false;
  try {
    // Only a dump checks the encoding.
    std::ignore = spec.dump();
    const Json metadata{
        {"name", job.name.name}, {"labels", job.labels}, {"annotations", annotations(job, array_uid, queue, objects)}};
    std::ignore = metadata.dump();
    return Json{{"apiVersion", manifests::kueue_version}, {"kind", "Workload"}, {"metadata", metadata}, {"spec", spec}};
  } catch (const Json::type_error&) {
    refuse("the command or script, its directory, its environment and its title must be UTF-8 text");
  }
}

}  // namespace berth::api
