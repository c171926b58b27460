#include "api/operations/pod_identity.h"

#include "base/pod_fields.h"
#include "http/secrets.h"

namespace berth::api {

using namespace engine;

namespace {

using Keys = std::map<ControllerKey, std::string>;

void add_job_set_keys(const Workload& workload, std::size_t pod_set, int replica, Keys& keys) {
  using enum ControllerKey;
  const auto& all = workload.spec.definition->run.tasks;
  const TaskRules& own = all[pod_set];
  const auto replicas = [&](std::size_t end, bool only_own_group) {
    std::int64_t count = 0;
    for (const TaskRules& each : std::span(all).first(end))
      count += !only_own_group || each.group == own.group ? each.replicas : 0;
    return count;
  };
  const std::string& name = workload.pod_sets()[pod_set].name;
  const std::string job = formatted("{}-{}-{}", workload.name.name, name, replica);
  keys.insert({{JobName, job},
               {JobUid, formatted("{}-{}-{}", workload.uid, pod_set, replica)},
               {JobSetName, workload.name.name},
               {JobSetUid, workload.uid},
               {ReplicatedJobName, name},
               {Replicas, cat(own.replicas)},
               {GlobalReplicas, cat(replicas(all.size(), false))},
               {JobGlobalIndex, cat(replicas(pod_set, false) + replica)},
               {JobKey, hex(http::sha1(formatted("{}/{}", workload.name.space, job)))},
               {RestartAttempt, cat(workload.status.run.restarts)},
               {GroupName, own.group},
               {GroupReplicas, cat(replicas(all.size(), true))},
               {JobGroupIndex, cat(replicas(pod_set, true) + replica)}});
}

void add_failure_counts(const Workload& workload, std::size_t pod_set, int task, Keys& keys) {
  const auto& all = workload.status.run.progress;
  const int* counted = pod_set < all.size() ? lookup(all[pod_set].failures, task) : nullptr;
  const int* ignored = pod_set < all.size() ? lookup(all[pod_set].ignored_failures, task) : nullptr;
  keys[ControllerKey::IndexFailures] = cat(counted ? *counted : 0);
  if (ignored) keys[ControllerKey::IgnoredIndexFailures] = cat(*ignored);
}

}  // namespace

PodIdentity identity_of(const Workload& workload, std::size_t pod_set, int task) {
  const engine::PodSet& source = workload.pod_sets()[pod_set];
  const RunPolicy& policy = workload.spec.definition->run;
  const TaskRules& rules = policy.tasks[pod_set];
  const int size = std::max(1, rules.completions.value_or(source.count / std::max(1, rules.replicas)));
  using Key = ControllerKey;
  Keys keys{{Key::PodSet, source.name},
            {Key::Workload, workload.name.name},
            {Key::LocalQueue, workload.spec.queue},
            {Key::CompletionIndex, cat(task % size)},
            {Key::JobIndex, cat(task / size)}};
  if (workload.status.admission) keys[Key::ClusterQueue] = workload.status.admission->cluster_queue;
  if (policy.origin == Origin::JobSet) add_job_set_keys(workload, pod_set, task / size, keys);
  if (policy.keeps_progress()) {
    keys.insert({{Key::JobName, workload.name.name}, {Key::JobUid, workload.uid}});
    keys.insert({{Key::OldJobName, keys[Key::JobName]}, {Key::OldJobUid, keys[Key::JobUid]}});
    if (rules.retries_per_task) add_failure_counts(workload, pod_set, task, keys);
  }

  PodIdentity identity{.name = formatted("{}-{}-{}", workload.name.name, source.name, task),
                       .uid = formatted("{}-pod-{}-{}", workload.uid, pod_set, task),
                       .labels = source.pod.labels,
                       .annotations = source.pod.annotations};
  for (const CheckState& check : workload.status.checks) {
    const PodSetUpdate* update = find_by(check.updates, &PodSetUpdate::pod_set, source.name);
    if (!update) continue;
    identity.labels.insert(update->labels.begin(), update->labels.end());
    identity.annotations.insert(update->annotations.begin(), update->annotations.end());
  }
  for (const auto& [key, value] : keys) {
    for (Labels* map : {&identity.labels, &identity.annotations})
      map->insert_or_assign(std::string(name_of(key)), value);
  }
  return identity;
}

}  // namespace berth::api
