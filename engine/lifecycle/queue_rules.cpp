#include "engine/lifecycle/queue_rules.h"

#include "engine/lifecycle/dependencies.h"
#include "engine/lifecycle/site_rules.h"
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
    return Eviction{.reason = eviction::local_queue_stopped,
                    .message = formatted("LocalQueue {} is draining", local->name->text())};
  }
  const ClusterQueueSnapshot* queue = state.snapshot().queue_of(workload);
  if (queue && queue->spec->stop_policy == StopPolicy::HoldAndDrain) {
    return Eviction{.reason = eviction::cluster_queue_stopped,
                    .message = formatted("ClusterQueue {} is draining", queue->name)};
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

namespace {

std::optional<Hindrance> tie_of(const Workload& workload) {
  const auto& awaited = workload.status.ties.dependencies;
  if (const Dependency* hopeless = hopeless_dependency(workload.spec.definition->run, awaited))
    return Hindrance{.reason = "DependencyNeverMet",
                     .message = formatted("it can never start, since {}", why_never(*hopeless))};
  if (const Dependency* open = find_by(awaited, &Dependency::outcome, Dependency::Outcome::Open))
    return Hindrance{.reason = "WaitingForDependency",
                     .message = formatted("it waits for {} to {}", open->name,
                                          open->on == Dependency::On::Start ? "start" : "finish")};
  if (workload.status.ties.behind_namesake)
    return Hindrance{.reason = "WaitingForDependency",
                     .message = "it waits for its user's earlier jobs of the same title to finish"};
  return std::nullopt;
}

}  // namespace

std::optional<Hindrance> hindrance_of(State& state, const Workload& workload) {
  const WorkloadSnapshot& seen = state.snapshot().of(workload.id);
  const LocalQueueSnapshot* local = seen.local_queue;
  if (!workload.spec.active) return Hindrance{.reason = "Deactivated", .message = "the workload is held"};
  if (workload.spec.queue.empty()) return Hindrance{.reason = "Misconfigured", .message = "it names no queue"};
  if (!local) {
    return Hindrance{.reason = "Misconfigured",
                     .message = formatted("LocalQueue {}/{} does not exist", workload.name.space, workload.spec.queue)};
  }
  if (local->spec->stop_policy != StopPolicy::None) {
    return Hindrance{.reason = "Suspended", .message = formatted("LocalQueue {} is stopped", local->name->text())};
  }
  const std::string& name = local->spec->cluster_queue;
  if (!local->queue)
    return Hindrance{.reason = "Misconfigured", .message = formatted("ClusterQueue {} does not exist", name)};
  if (const auto& inactivity = local->queue->inactivity) {
    return Hindrance{.reason = "Suspended",
                     .message = formatted("ClusterQueue {} is inactive: {}", name, inactivity->message)};
  }
  if (!state.objects().selects(*local->queue->spec, workload.name.space)) {
    return Hindrance{.reason = "Misconfigured",
                     .message = formatted("the namespaceSelector of ClusterQueue {} does not select namespace {}", name,
                                          workload.name.space)};
  }
  if (seen.demand->exceeds_limits)
    return Hindrance{.reason = "Misconfigured", .message = "a container requests more than its own limit"};
  if (const auto excess = excess_time_limit(local->queue->spec, workload))
    return Hindrance{.reason = "Misconfigured", .message = "it has " + *excess};
  if (auto tie = tie_of(workload)) return tie;
  if (const auto& time = workload.spec.definition->run.not_before; time && workload.status.ties.too_early)
    return Hindrance{.reason = "WaitingForBeginTime",
                     .message = formatted("it is not to begin before {}", format_second(*time))};
  if (workload.status.ties.awaits_reservation)
    return Hindrance{.reason = "WaitingForReservation", .message = why_it_awaits_reservation(state, workload)};
  if (auto missing = state.objects().missing_config(workload))
    return Hindrance{.reason = reasons::waiting_for_config_map, .message = std::move(*missing)};
  if (workload.status.ties.throttled)
    return Hindrance{.reason = "WaitingForArrayLimit", .message = "as many tasks of its array as may are under way"};
  if (workload.spec.definition->gated) {
    return Hindrance{.reason = "AdmissionGated", .message = "it has the annotation kueue.x-k8s.io/admission-gated-by"};
  }
  return std::nullopt;
}

bool is_hindrance(std::string_view reason) {
  return contains(std::array{"Deactivated", "Misconfigured", "Suspended", "AdmissionGated", "WaitingForDependency",
                             "WaitingForArrayLimit", "WaitingForBeginTime", "WaitingForReservation",
                             "DependencyNeverMet", reasons::waiting_for_config_map},
                  reason);
}

void note_hindrance(State& state, const Workload& workload, Hindrance hindrance) {
  state.note(workload, {.type = std::string(condition::quota_reserved),
                        .status = Truth::False,
                        .reason = std::string(hindrance.reason),
                        .message = std::move(hindrance.message),
                        .since = state.now()});
}

}  // namespace berth::engine
