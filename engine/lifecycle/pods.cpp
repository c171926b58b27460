#include "engine/lifecycle/pods.h"

#include "engine/lifecycle/tasks.h"
#include "engine/lifecycle/transitions.h"

namespace berth::engine {
namespace {

const Pod* first_in(const Workload& workload, PodState state) {
  return find_by(workload.status.run.pods, &Pod::state, state);
}

std::size_t pod_count(const Workload& workload) {
  std::size_t count = 0;
  for (const PodSetAssignment& pod_set : workload.status.admission->pod_sets)
    count += static_cast<std::size_t>(pod_set.count);
  return count;
}

bool metadata_agrees(const Workload& workload, const PodSet& pod_set) {
  NodeFilter labels{.selector = pod_set.pod.labels};
  NodeFilter annotations{.selector = pod_set.pod.annotations};
  return std::ranges::all_of(workload.status.checks, [&](const CheckState& check) {
    const auto* update = find_by(check.updates, &PodSetUpdate::pod_set, pod_set.name);
    return !update || (labels.narrow(update->labels) && annotations.narrow(update->annotations));
  });
}

}  // namespace

std::optional<NodeFilter> launch_filter(const Workload& workload, std::size_t pod_set, const Objects& objects) {
  NodeFilter filter = workload.pod_sets()[pod_set].pod.filter;
  for (const std::string& name : workload.status.admission->pod_sets[pod_set].flavors()) {
    const ResourceFlavor* flavor = lookup(objects.flavors, name);
    if (!flavor) continue;
    if (!filter.narrow(flavor->node_labels)) return std::nullopt;
    filter.tolerate(flavor->tolerations);
  }
  for (const CheckState& check : workload.status.checks) {
    const auto* update = find_by(check.updates, &PodSetUpdate::pod_set, workload.pod_sets()[pod_set].name);
    if (!update) continue;
    if (!filter.narrow(update->node_selector)) return std::nullopt;
    filter.tolerate(update->tolerations);
  }
  return filter;
}

void stop_pod(State& state, const Workload& workload, std::size_t index) {
  Pod pod = workload.status.run.pods[index];
  const bool with_executor = workload.status.run.runner == Runner::Executor && pod.state != PodState::Bound;
  pod.state = with_executor ? PodState::Stopping : PodState::Stopped;
  if (!with_executor) pod.ended_at = state.now();
  state.put_pod(workload, std::move(pod));
}

bool stop_pods(State& state, const Workload& workload) {
  bool changed = false;
  for (std::size_t i = 0; i < workload.status.run.pods.size(); ++i) {
    Pod pod = workload.status.run.pods[i];
    if (!pod.live()) continue;
    changed = true;
    if (workload.status.run.runner == Runner::Outside && pod.state == PodState::Running) {
      pod.state = PodState::Stopping;
      state.put_pod(workload, std::move(pod));
    } else {
      stop_pod(state, workload, i);
    }
  }
  return changed;
}

std::string pod_label(const Workload& workload, const Pod& pod) {
  return formatted("pod {}{}", pod.rank,
                   workload.pod_sets().size() > 1 ? formatted(" of {}", workload.pod_sets()[pod.pod_set].name) : "");
}

bool judge_losses(State& state, const Workload& workload) {
  // A job that brings its machine down each time must not be run for ever.
  constexpr int most_losses = 5;
  const Pod* lost = first_in(workload, PodState::Lost);
  if (!lost || workload.leaving()) return false;
  const EvictionCount* earlier =
      find_by(workload.status.history.evictions, &EvictionCount::reason, eviction::pods_lost);
  const std::string message = formatted("{} vanished without an exit status", pod_label(workload, *lost));
  state.edit(workload, [&](Workload& edited) {
    if (!earlier || earlier->count < most_losses)
      return evict(state, edited, {.reason = eviction::pods_lost, .message = message});
    conclude(state, edited,
             {.reason = std::string(eviction::pods_lost),
              .message = formatted("{}, as in {} earlier attempts", message, most_losses)});
  });
  return true;
}

bool track_readiness(State& state, const Workload& workload) {
  const auto& pods = workload.status.run.pods;
  const Condition* known = workload.status.conditions.find(condition::pods_ready);
  const bool was_ready = known && known->status == Truth::True;
  // The next task or a retry is part of running; only a displaced pod has to recover.
  const bool ready = std::ranges::none_of(pods, [&](const Pod& pod) {
    return ((pod.state == PodState::Stopping || pod.state == PodState::Stopped) && is_missed(workload, pod)) ||
           (!was_ready && pod.state < PodState::Running);
  });
  if (pods.empty() || ready == was_ready) return false;
  const bool recovered = known && known->reason == reasons::wait_for_recovery;
  state.edit(workload, [&](Workload& edited) {
    if (!ready)
      return edited.status.conditions.set_false(condition::pods_ready, reasons::wait_for_recovery, state.now());
    edited.status.conditions.set_true(condition::pods_ready, recovered ? "Recovered" : "Started", state.now());
    state.record(edited, recovered ? EventAction::Recovered : EventAction::Started);
  });
  return true;
}

bool check_launch(State& state, const Workload& workload) {
  if (workload.status.run.runner != Runner::Nobody || !workload.status.run.pods.empty()) return false;
  for (std::size_t i = 0; i < workload.pod_sets().size(); ++i) {
    const PodSet& pod_set = workload.pod_sets()[i];
    if (launch_filter(workload, i, state.objects()) && metadata_agrees(workload, pod_set)) continue;
    state.edit(workload, [&](Workload& edited) {
      conclude(state, edited,
               {.reason = "FailedToStart",
                .message = formatted(
                    "the template of pod set {}, its flavors and its admission checks give one key different values",
                    pod_set.name)});
    });
    return true;
  }
  return false;
}

bool waits_for_stopping_pods(const Workload& workload) {
  const Condition* unbound = workload.status.conditions.if_false(condition::pods_bound);
  return unbound && unbound->reason == waiting_for_stopping_pods;
}

bool needs_binding(const Workload& workload, Timer& timer) {
  const WorkloadStatus& status = workload.status;
  if (!workload.admitted() || workload.leaving() || !status.run.unhealthy_nodes.empty()) return false;
  if (status.run.runner == Runner::Outside && status.run.pods.empty()) return false;
  bool lacks_pods = false;
  for (std::size_t i = 0; i < workload.pod_sets().size(); ++i)
    lacks_pods = !pods_to_start(workload, i, timer).empty() || lacks_pods;
  return lacks_pods;
}

bool can_launch(const Workload& workload) {
  if (!workload.admitted() || workload.leaving() || workload.status.run.runner == Runner::Outside) return false;
  return first_in(workload, PodState::Bound) != nullptr ||
         (pod_count(workload) == 0 && workload.status.run.runner == Runner::Nobody);
}

}  // namespace berth::engine
