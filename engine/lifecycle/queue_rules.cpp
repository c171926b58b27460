#include "engine/lifecycle/queue_rules.h"

#include "engine/model/time_limits.h"

namespace berth::engine {

bool queue_refuses_reservations(State& state, const Workload& workload) {
  const LocalQueueSnapshot* local = state.snapshot().of(workload.id).local_queue;
  const ClusterQueueSnapshot* queue = state.snapshot().queue_of(workload);
  return !local || local->spec->stop_policy != StopPolicy::None || !queue ||
         queue->spec->stop_policy != StopPolicy::None;
}

std::optional<Eviction> drained_by(State& state, const Workload& workload) {
  const LocalQueueSnapshot* local = state.snapshot().of(workload.id).local_queue;
  if (local && local->spec->stop_policy == StopPolicy::HoldAndDrain) {
    return Eviction{eviction::local_queue_stopped, cat("LocalQueue ", local->name->text(), " is draining")};
  }
  const ClusterQueueSnapshot* queue = state.snapshot().queue_of(workload);
  if (queue && queue->spec->stop_policy == StopPolicy::HoldAndDrain) {
    return Eviction{eviction::cluster_queue_stopped, cat("ClusterQueue ", queue->name, " is draining")};
  }
  return std::nullopt;
}

bool has_outdated_levels(const Admission& admission, const Objects& objects) {
  for (const PodSetAssignment& pod_set : admission.pod_sets) {
    if (!pod_set.topology) continue;
    for (const ResourceAssignment& each : pod_set.resources) {
      const ResourceFlavor* flavor = lookup(objects.flavors, each.flavor);
      const Topology* topology = flavor ? lookup(objects.topologies, flavor->topology) : nullptr;
      if (topology && topology->listed_levels() != pod_set.topology->levels) return true;
    }
  }
  return false;
}

std::optional<Hindrance> hindrance_of(State& state, const Workload& workload) {
  const WorkloadSnapshot& seen = state.snapshot().of(workload.id);
  const LocalQueueSnapshot* local = seen.local_queue;
  if (!workload.spec.active) return Hindrance{"Deactivated", "the workload is held"};
  if (workload.spec.queue.empty()) return Hindrance{"Misconfigured", "it names no queue"};
  if (!local) {
    return Hindrance{"Misconfigured",
                     cat("LocalQueue ", workload.name.space, "/", workload.spec.queue, " does not exist")};
  }
  if (local->spec->stop_policy != StopPolicy::None) {
    return Hindrance{"Suspended", cat("LocalQueue ", local->name->text(), " is stopped")};
  }
  const std::string& name = local->spec->cluster_queue;
  if (!local->queue) return Hindrance{"Misconfigured", cat("ClusterQueue ", name, " does not exist")};
  if (const auto& inactivity = local->queue->inactivity) {
    return Hindrance{"Suspended", cat("ClusterQueue ", name, " is inactive: ", inactivity->message)};
  }
  if (!state.objects().selects(*local->queue->spec, workload.name.space)) {
    return Hindrance{"Misconfigured", cat("the namespaceSelector of ClusterQueue ", name, " does not select namespace ",
                                          workload.name.space)};
  }
  if (seen.demand->exceeds_limits) return Hindrance{"Misconfigured", "a container requests more than its own limit"};
  if (const auto excess = excess_time_limit(local->queue->spec, workload.spec))
    return Hindrance{"Misconfigured", "it has " + *excess};
  if (const auto& awaited = workload.status.ties.dependencies; !awaited.empty()) {
    return Hindrance{"WaitingForDependency", cat("it waits for ", awaited.front().name, " to finish")};
  }
  if (workload.status.ties.throttled)
    return Hindrance{"WaitingForArrayLimit", "as many tasks of its array as may are under way"};
  if (workload.spec.definition->gated) {
    return Hindrance{"AdmissionGated", "it has the annotation kueue.x-k8s.io/admission-gated-by"};
  }
  return std::nullopt;
}

bool is_hindrance(std::string_view reason) {
  return contains(std::array{"Deactivated", "Misconfigured", "Suspended", "AdmissionGated", "WaitingForDependency",
                             "WaitingForArrayLimit"},
                  reason);
}

void note_hindrance(State& state, const Workload& workload, Hindrance hindrance) {
  state.note(workload, {std::string(condition::quota_reserved), Truth::False, std::string(hindrance.reason),
                        std::move(hindrance.message), state.now()});
}

}  // namespace berth::engine
