#include <nlohmann/json.hpp>

#include "api/core/naming.h"
#include "api/core/operations.h"
#include "api/core/site_of_one.h"
#include "manifests/definition.h"
#include "storage/records.h"

namespace berth::api {

using namespace engine;
using manifests::Json;

namespace {

[[noreturn]] void refuse(const std::string& message) { throw Error(Error::Code::Invalid, message); }

const ClusterQueue* queue_of(const Job& job, const Objects& objects) {
  const LocalQueue* local = lookup(objects.local_queues, ScopedName{job.name.space, job.queue});
  if (local) return lookup(objects.cluster_queues, local->cluster_queue);
  std::vector<std::string> names;
  for (const auto& [name, queue] : objects.local_queues) {
    if (name.space == job.name.space && names.size() < 20) names.push_back(name.name);
  }
  throw Error(Error::Code::NotFound, cat("--queue: namespace ", job.name.space, " has no LocalQueue ", job.queue,
                                         names.empty() ? "" : cat("; it has ", join(names, ", "))));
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
  if (keys.empty()) refuse(cat(flag, ": no flavor of this queue has a topology"));
  refuse(cat(flag, ": level ", given, matches.empty() ? " is none of " : " could be any of ",
             join(matches.empty() ? keys : matches, ", ")));
}

Json topology_request(const Job& job, const std::vector<std::string>& keys) {
  Json request;
  if (!job.required_level.empty()) request["required"] = resolve_level("--require", job.required_level, keys);
  if (!job.preferred_level.empty()) request["preferred"] = resolve_level("--prefer", job.preferred_level, keys);
  int outer = job.pods;
  for (const auto& [level, size] : job.slices) {
    if (size < 1 || outer % size != 0)
      refuse(cat("--slice: ", level, "=", size, " does not divide ", counted(outer, "pod")));
    request["podsetSliceRequiredTopologyConstraints"].push_back(
        {{"topology", resolve_level("--slice", level, keys)}, {"size", size}});
    outer = size;
  }
  return request;
}

Json pod_set(const Job& job, const std::vector<std::string>& levels) {
  Json container{{"name", "main"},
                 {"command", job.command},
                 {"workingDir", job.directory},
                 {"resources", {{"requests", job.resources}}}};
  for (const auto& [name, value] : job.environment) container["env"].push_back({{"name", name}, {"value", value}});
  const Json spec{{"containers", Json::array({container})}, {"terminationGracePeriodSeconds", job.grace_seconds}};
  return {{"count", job.pods}, {"template", {{"spec", spec}}}, {"topologyRequest", topology_request(job, levels)}};
}

Json annotations(const Job& job, const ClusterQueue* queue) {
  Json policy{{"origin", name_of(Origin::Command)}, {"environment", job.base_environment}};
  if (!job.environment_file.empty()) policy["envFile"] = job.environment_file;
  Json all{{manifests::run_policy_key, policy.dump()}};
  for (const std::string& flavor : job.flavors) {
    if (!queue || contains(queue->flavor_names(), flavor)) continue;
    refuse(cat("--flavor: ", flavor, " is none of this queue's flavors: ", join(queue->flavor_names(), ", ")));
  }
  if (!job.flavors.empty()) all[manifests::allowed_flavors_key] = join(job.flavors, ",");
  return all;
}

/// The program's name and a number, as in "train-17".
std::string made_up_name(Core& core, const Job& job) {
  std::string stem;
  for (const char letter : std::filesystem::path(job.command.front()).stem().string().substr(0, 40)) {
    const bool plain = std::isalnum(static_cast<unsigned char>(letter)) != 0;
    if (plain) stem += static_cast<char>(std::tolower(letter));
    if (!plain && !stem.empty() && stem.back() != '-') stem += '-';
  }
  if (!stem.ends_with('-')) stem += stem.empty() ? "job-" : "-";
  auto number = static_cast<std::int64_t>(core.next_workload_id());
  while (storage::find_workload(core.sql(), {job.name.space, cat(stem, number)})) ++number;
  return cat(stem, number);
}

std::string manifest_of(Core& core, const Job& job) {
  const Objects& objects = core.state().objects();
  const ClusterQueue* queue = queue_of(job, objects);
  Json spec{{"queueName", job.queue}, {"podSets", Json::array({pod_set(job, levels_of(queue, objects))})}};
  if (job.time_limit_seconds) spec["maximumExecutionTimeSeconds"] = *job.time_limit_seconds;
  try {
    const Json metadata{{"name", job.name.name.empty() ? made_up_name(core, job) : job.name.name},
                        {"annotations", annotations(job, queue)}};
    return Json{{"apiVersion", manifests::kueue_version}, {"kind", "Workload"}, {"metadata", metadata}, {"spec", spec}}
        .dump();
  } catch (const Json::type_error&) {
    refuse("the command, its directory and its environment must be UTF-8 text");
  }
}

}  // namespace

Submitted submit(Core& core, const Job& job) {
  if (job.command.empty() || job.command.front().empty()) refuse("the job has no command");
  if (core.state().objects().cluster_queues.empty()) create_site_of_one(core, job.name.space);
  Applied result;
  if (!core.store().lock().serving() && !is_site_of_one(core)) {
    if (job.attended)
      throw Error(Error::Code::Conflict, "no server is running for this site; start one with `berth serve`");
    result.warnings.emplace_back("no server is running for this site, so the job waits for `berth serve`");
  }

  const std::vector<File> files{{"", manifest_of(core, job)}};
  auto input = manifests::read_manifests(files, manifests::Purpose::Apply, job.name.space);
  manifests::Manifest& manifest = input.items.front();
  if (storage::find_workload(core.sql(), manifest.key.name)) {
    throw Error(Error::Code::Conflict,
                cat("--name: ", manifest.key.text(), " exists already; delete it, or choose another name"));
  }
  if (!job.priority.empty()) {
    set_priority(manifest.workload->workload.spec, job.priority, core.state().objects());
    manifest.workload->gives_priority = true;
  }
  const WorkloadId id = create_workload(core, manifest, false, result).id;
  core.flush();
  return {storage::workload_record(core.sql(), id).record, std::move(result.warnings)};
}

}  // namespace berth::api
