#include "engine/model/workload.h"

namespace berth::engine {

int Workload::count(std::size_t pod_set) const {
  const int reclaimed = status.reclaimable.empty() ? 0 : status.reclaimable[pod_set];
  return std::max(0, pod_sets()[pod_set].count - reclaimed);
}

std::size_t Workload::pod_index(std::size_t pod_set, int rank) const {
  const auto found = std::ranges::equal_range(status.run.pods, std::pair(pod_set, rank), {},
                                              [](const Pod& pod) { return std::pair(pod.pod_set, pod.rank); });
  return found.empty() ? status.run.pods.size() : static_cast<std::size_t>(found.begin() - status.run.pods.begin());
}

bool Workload::pods_ready() const {
  const Condition* ready = status.conditions.find(condition::pods_ready);
  return ready ? ready->status == Truth::True : status.run.runner == Runner::Outside;
}

bool Workload::may_have_processes() const {
  if (status.run.runner != Runner::Executor) return status.run.runner == Runner::Outside;
  return std::ranges::any_of(status.run.pods,
                             [](const Pod& pod) { return pod.takes_room() && pod.state != PodState::Bound; });
}

bool Workload::only_awaits_hooks() const {
  return std::ranges::all_of(status.run.pods, &Pod::has_ended) &&
         std::ranges::any_of(status.run.pods, &Pod::awaits_hooks);
}

std::vector<AdmissionPtr> Workload::reservations() const {
  if (!holds_quota()) return {};
  std::vector<AdmissionPtr> held{status.admission};
  for (const Option& option : status.options) {
    if (option.admission && option.admission != status.admission) held.push_back(option.admission);
  }
  return held;
}

int Workload::eviction_count() const {
  int total = 0;
  for (const EvictionCount& each : status.history.evictions) total += each.count;
  return total;
}

std::vector<int> Workload::counts() const {
  std::vector<int> all(pod_sets().size());
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = count(i);
  return all;
}

Seconds Workload::grace_period() const {
  Seconds longest{};
  for (const PodSet& pod_set : pod_sets()) longest = std::max(longest, pod_set.pod.grace_period);
  return longest;
}

bool Workload::has_options() const { return !std::ranges::all_of(status.options, &Option::removed); }

WorkloadState Workload::state() const {
  if (const Condition* end = status.conditions.if_true(condition::finished)) {
    const auto state = from_name<WorkloadState>(end->reason);
    return state && *state >= WorkloadState::Succeeded ? *state : WorkloadState::Failed;
  }
  if (!status.admission) return spec.active ? WorkloadState::Pending : WorkloadState::Held;
  if (leaving()) return WorkloadState::Evicting;
  if (!admitted()) return WorkloadState::Reserved;
  const bool started = status.run.runner == Runner::Outside ||
                       std::ranges::any_of(status.run.pods, [](const Pod& pod) { return pod.started_at.has_value(); });
  return started ? WorkloadState::Running : WorkloadState::Admitted;
}

std::string_view Workload::reason() const {
  const Conditions& conditions = status.conditions;
  const auto reason_of = [](const Condition* found) { return found ? std::string_view(found->reason) : ""; };
  switch (state()) {
    case WorkloadState::Pending: return reason_of(conditions.if_false(condition::quota_reserved));
    case WorkloadState::Held: {
      const std::string_view cause = reason_of(conditions.if_true(condition::evicted));
      return cause.starts_with(eviction::deactivated) ? cause : eviction::deactivated;
    }
    case WorkloadState::Reserved: return reason_of(conditions.if_false(condition::admitted));
    case WorkloadState::Admitted:
    case WorkloadState::Running: return reason_of(conditions.if_false(condition::pods_bound));
    case WorkloadState::Evicting:
      return status.run.ending ? std::string_view(status.run.ending->reason)
                               : reason_of(conditions.find(condition::evicted));
    default: return reason_of(conditions.find(condition::finished));
  }
}

bool needs_repair(const Workload& workload) {
  const auto& unhealthy = workload.status.run.unhealthy_nodes;
  return !unhealthy.empty() && workload.admitted() && !workload.leaving() &&
         std::ranges::any_of(workload.status.admission->pod_sets,
                             [&](const PodSetAssignment& pod_set) { return uses_any(pod_set, unhealthy); });
}

int tasks_per_replica(const Workload& workload, std::size_t pod_set) {
  const TaskRules& rules = workload.spec.definition->run.tasks[pod_set];
  const int width = workload.pod_sets()[pod_set].count / std::max(1, rules.replicas);
  return rules.completions.value_or(
      rules.replicas == 1 && !rules.one_success_suffices ? workload.status.admission->pod_sets[pod_set].count : width);
}

std::int64_t task_count(const Workload& workload, std::size_t pod_set) {
  return std::int64_t{workload.spec.definition->run.tasks[pod_set].replicas} * tasks_per_replica(workload, pod_set);
}

PodId pod_id(const Workload& workload, const Pod& pod) {
  return {.workload_uid = workload.uid,
          .attempt = pod.attempt,
          .pod_set = workload.pod_sets()[pod.pod_set].name,
          .rank = pod.rank,
          .try_number = pod.try_number};
}

}  // namespace berth::engine
