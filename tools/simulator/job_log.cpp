#include "tools/simulator/job_log.h"

#include <berth/error.h>

#include "tools/simulator/made_up.h"
#include "tools/slurm/syntax/layout.h"

namespace berth::simulator {
namespace {

/// Classes of 1, 2-4, 5-16 cores, and so on.
std::string size_class(std::int64_t processors) {
  std::int64_t most = 1;
  while (most < processors) most *= 4;
  return most == 1 ? "1 core" : formatted("{}-{} cores", most / 4 + 1, most);
}

std::vector<File> site_of_size(std::int64_t cores) {
  Json items = Json::array({object(engine::Kind::ResourceFlavor, "default")});
  add_queue(items, "default", "default", {{"nominalQuota", cores}}, {});
  return {list_file(std::move(items))};
}

Name choose_queue(const manifests::Manifests& site, Name wanted) {
  std::vector<std::string> names;
  for (const manifests::Manifest& each : site.items) {
    if (each.key.kind == engine::Kind::LocalQueue && each.key.name.space == wanted.space)
      names.push_back(each.key.name.name);
  }
  if (wanted.name.empty()) wanted.name = names.size() == 1 ? names.front() : "default";
  if (contains(names, wanted.name)) return wanted;
  throw Error(Error::Code::NotFound, formatted("--queue: namespace {} has no LocalQueue {}{}{}", wanted.space,
                                               wanted.name, names.empty() ? "" : "; it has ", join(names, ", ")));
}

bool has_object(const manifests::Manifests& site, engine::Kind kind, const std::optional<Name>& name = std::nullopt) {
  return std::ranges::any_of(
      site.items, [&](const auto& each) { return each.key.kind == kind && (!name || each.key.name == *name); });
}

/// `is_sites_own` says that the site was given, and so may have quota of more than cores.
std::shared_ptr<const manifests::WrittenDefinition> definition_of(const LoggedJob& job, bool has_nodes,
                                                                  bool is_sites_own) {
  // Without nodes only the sum counts, and one large pod is quicker to simulate.
  const std::int64_t pods = !has_nodes ? 1 : job.nodes > 0 ? job.nodes : job.processors;
  Json more = Json::object();
  if (is_sites_own && job.gpus > 0) more["nvidia.com/gpu"] = slurm::divided_up(job.gpus, pods);
  if (is_sites_own && job.memory_bytes > 0) more["memory"] = job.memory_bytes / pods;
  return gang_of(pods, cat(slurm::divided_up(job.processors, pods)), nullptr, more);
}

}  // namespace

Trace trace_of(const JobLog& log, const std::string& name, std::vector<File> site, const Name& queue) {
  using Fractional = std::chrono::duration<double>;
  const bool is_sites_own = !site.empty();
  Trace trace{.source = formatted("the log {}", name),
              .site = is_sites_own ? std::move(site) : site_of_size(log.processors),
              .start = log.start,
              .skipped = log.skipped};
  if (!is_sites_own) trace.site_name = formatted("one queue of {}", counted(log.processors, "core"));
  const auto objects = manifests::read_manifests(trace.site, manifests::Purpose::Delete, queue.space);
  const bool has_nodes = has_object(objects, engine::Kind::Node);
  if (!queue.name.empty()) choose_queue(objects, queue);

  // The report has the classes in this order.
  const auto key_of = [](const LoggedJob& job) {
    return std::tuple(job.processors, job.nodes, job.gpus, job.memory_bytes, job.partition);
  };
  std::map<decltype(key_of({})), const LoggedJob*> examples;
  for (const LoggedJob& job : log.jobs) examples.emplace(key_of(job), &job);
  std::map<const LoggedJob*, std::size_t> kinds;
  for (const auto& [key, job] : examples) {
    const Name own{.name = slurm::object_name(job->partition), .space = queue.space};
    const Name target =
        queue.name.empty() && has_object(objects, engine::Kind::LocalQueue, own) ? own : choose_queue(objects, queue);
    kinds[job] = trace.kinds.size();
    trace.kinds.push_back({.class_name = size_class(job->processors),
                           .space = target.space,
                           .queue = target.name,
                           .priority = 0,
                           .definition = definition_of(*job, has_nodes, is_sites_own)});
  }
  for (const LoggedJob& job : log.jobs) {
    const Fractional limit(std::max(1.0, job.requested_time > 0 ? job.requested_time : job.run_time));
    trace.arrivals.push_back({.at = std::chrono::round<Duration>(Fractional(job.submit_time)),
                              .run_time = std::chrono::round<Duration>(Fractional(job.run_time)),
                              .time_limit = std::chrono::ceil<Seconds>(limit),
                              .kind = kinds[examples[key_of(job)]],
                              .user = job.user});
  }
  return trace;
}

}  // namespace berth::simulator
