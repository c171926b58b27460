#include "engine/binding/binding.h"

#include <map>

#include "base/ensure.h"
#include "engine/binding/binder.h"
#include "engine/binding/early_starts.h"
#include "engine/lifecycle/pods.h"
#include "engine/lifecycle/tasks.h"
#include "engine/lifecycle/transitions.h"
#include "engine/model/time_limits.h"

namespace berth::engine {
namespace {

/// The pods that a pod set lacks, each with the domain of its rank.
std::vector<Pod> missing_pods(const Workload& workload, std::size_t pod_set, Time now) {
  const Admission& admission = *workload.status.admission;
  const auto& topology = admission.pod_sets[pod_set].topology;
  Timer timer(now);
  std::vector<Pod> missing = pods_to_start(workload, pod_set, timer);
  if (!topology) return missing;

  const auto key = [&](std::string_view path) { return topology->host_level() ? leaf_of_path(path) : path; };
  std::map<std::string_view, int> staying;
  for (const Pod& pod : workload.status.run.pods) {
    if (pod.pod_set == pod_set && !std::ranges::binary_search(missing, pod.rank, {}, &Pod::rank))
      ++staying[key(pod.domain)];
  }

  if (workload.pod_sets()[pod_set].topology.own_domain) {
    for (Pod& pod : missing) {
      const std::size_t last = workload.pod_index(pod_set, pod.rank);
      if (last == workload.status.run.pods.size()) continue;
      const auto* same = find_by(topology->domains, &DomainAssignment::path, workload.status.run.pods[last].domain);
      if (!same) continue;
      pod.domain = same->path;
      ++staying[key(same->path)];
    }
  }
  auto next = missing.begin();
  for (const auto& [path, count] : topology->domains) {
    for (int spare = count - staying[key(path)]; spare > 0 && next != missing.end(); ++next) {
      if (!next->domain.empty()) continue;
      next->domain = path;
      --spare;
    }
  }
  return missing;
}

void put_pods(State& state, const Workload& workload, std::vector<Pod> pods) {
  std::ranges::sort(pods, {}, [](const Pod& pod) { return std::pair(pod.pod_set, pod.rank); });
  Snapshot& snapshot = state.snapshot();
  for (Pod& pod : pods) {
    const auto node = snapshot.fleet().node_named(pod.node);
    const Request& request = snapshot.of(workload.id).demand->pod_sets[pod.pod_set].pod->request;
    ensure(!node || snapshot.fleet().node_room(Occupancy::AsItIs).fit(*node, request) > 0,
           "a pod is bound only where it has room");
    for (const auto& [id, amount] : request) {
      if (const std::string& resource = snapshot.resources().name(id); node && is_device(resource))
        snapshot.devices().pick(*node, *snapshot.fleet().nodes()[*node].node, resource, amount, pod.devices);
    }
    state.put_pod(workload, std::move(pod));
  }
}

void restart_clock(State& state, const Workload& workload) {
  state.edit(workload, [&](Workload& edited) {
    delay_clock(edited, state.now() - edited.status.conditions.find(condition::admitted)->since);
  });
}

/// Its nodes were open to it when it got its quota, and are no longer.
void give_way_to_reservation(State& state, const Workload& workload) {
  // Admission judges each pod set by itself, so it may well take the workload again.
  constexpr Seconds pause(10);
  state.edit(workload, [&](Workload& edited) {
    edited.status.history.requeue_at = state.now() + pause;
    evict(state, edited, {.reason = eviction::nodes_reserved, .message = "the nodes that it needs are set aside"});
  });
}

Condition unbound_because(std::string_view reason, std::string message, Time now) {
  return {.type = std::string(condition::pods_bound),
          .status = Truth::False,
          .reason = std::string(reason),
          .message = std::move(message),
          .since = now};
}

Condition bound_condition(Binder::Prospect prospect, Time now) {
  if (prospect == Binder::Prospect::Now)
    return {.type = std::string(condition::pods_bound),
            .status = Truth::True,
            .reason = "Bound",
            .message = "",
            .since = now};
  return unbound_because("WaitingForNodes",
                         prospect == Binder::Prospect::Later ? "its nodes have no room yet"
                                                             : "the nodes that it may use are too few or too small",
                         now);
}

}  // namespace

std::int64_t bind_pods(State& state) {
  std::int64_t bound = 0;
  Binder binder(state);
  const std::vector<WorkloadId> unbound = state.agenda().unbound.up_to(Time::max());
  const std::set<WorkloadId> too_early = too_early_to_start(state.snapshot(), unbound);
  for (const WorkloadId id : unbound) {
    const Workload& workload = state.workload(id);
    if (too_early.contains(id)) {
      state.note(workload,
                 unbound_because(waiting_for_stopping_pods,
                                 "it is admitted, and starts once the pods that still use its quota have stopped",
                                 state.now()));
      continue;
    }
    if (auto missing = state.objects().missing_config(workload)) {
      state.note(workload, unbound_because(reasons::waiting_for_config_map, std::move(*missing), state.now()));
      continue;
    }
    if (waits_for_stopping_pods(workload)) restart_clock(state, workload);
    std::vector<Pod> pods;
    for (std::size_t i = 0; i < workload.pod_sets().size(); ++i) {
      std::ranges::move(missing_pods(workload, i, state.now()), std::back_inserter(pods));
    }
    const ClosedNodes* closed =
        state.snapshot().policy().calendar.closed_to_holder(state.snapshot().of(id), state.now());
    const Binder::Prospect prospect = binder.find_nodes(workload, pods, closed);
    if (closed && prospect == Binder::Prospect::Never &&
        std::ranges::none_of(workload.status.run.pods, &Pod::takes_room) && binder.could_bind_to_any(workload, pods)) {
      give_way_to_reservation(state, workload);
      continue;
    }
    if (prospect != Binder::Prospect::Now || workload.status.conditions.find(condition::pods_bound)) {
      state.note(workload, bound_condition(prospect, state.now()));
    }
    if (prospect != Binder::Prospect::Now) continue;
    bound += std::ssize(pods);
    put_pods(state, workload, std::move(pods));
  }
  return bound;
}

void launch_pods(State& state) {
  for (const WorkloadId id : std::exchange(state.agenda().unlaunched, {})) {
    const Workload& workload = state.workload(id);
    if (workload.status.run.runner == Runner::Nobody) {
      state.edit(workload, [&](Workload& edited) {
        edited.status.run.runner = Runner::Executor;
        edited.status.run.port = state.snapshot().ports().free_for(id);
      });
    }
    for (std::size_t i = 0; i < workload.status.run.pods.size(); ++i) {
      Pod pod = workload.status.run.pods[i];
      if (pod.state != PodState::Bound) continue;
      pod.state = PodState::Starting;
      state.put_pod(workload, std::move(pod));
    }
  }
}

}  // namespace berth::engine
