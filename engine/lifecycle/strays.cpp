#include "engine/lifecycle/strays.h"

#include <utility>

#include "engine/lifecycle/deadlines.h"
#include "engine/lifecycle/settle.h"
#include "engine/lifecycle/transitions.h"

namespace berth::engine {
namespace {

constexpr const char* stray_message = "an attempt that this file did not know of is still running";

/// A later attempt exists, so this one's pods have gone.
void give_up_attempt(State& state, const Workload& workload) {
  for (Pod pod : std::vector(workload.status.run.pods)) {
    if (!pod.takes_room()) continue;
    if (!std::exchange(pod.awaits_hooks, false)) {
      pod.state = PodState::Stopped;
      pod.ended_at = state.now();
    }
    state.put_pod(workload, std::move(pod));
  }
  state.edit(workload, [&](Workload& edited) {
    evict(state, edited, {.reason = eviction::pods_stopped, .message = "a later attempt has been found"});
  });
  settle(state, workload);
}

/// Only a gang's outcome can be told from its pods alone.
void take_outcome(State& state, Workload& workload, const Stray& stray) {
  const RunPolicy& policy = workload.spec.definition->run;
  std::int64_t ranks = 0;
  for (const PodSet& pod_set : workload.pod_sets()) ranks += pod_set.count;
  const bool failed = stray.failure && policy.tasks.front().retries_per_task == 0;
  if (policy.keeps_progress() || (stray.succeeded < ranks && !failed)) return;
  workload.status.run.exit_code = failed ? *stray.failure : 0;
  conclude(state, workload, failed ? WorkloadState::Failed : WorkloadState::Succeeded,
           "it ran in an attempt that this file did not know of");
}

}  // namespace

bool awaits_stray(const Workload& workload) {
  const Condition* unreserved = workload.status.conditions.if_false(condition::quota_reserved);
  return unreserved && unreserved->message == stray_message;
}

void follow_stray(State& state, const Workload& workload, const Stray& stray) {
  const bool is_new = stray.attempt > workload.status.history.attempts;
  const bool is_as_before = stray.live && !(stray.overdue && workload.spec.active);
  if (!is_new && (stray.attempt < workload.status.history.attempts || is_as_before || !awaits_stray(workload))) return;
  if (workload.holds_quota()) give_up_attempt(state, workload);
  if (workload.finished()) return;
  state.edit(workload, [&](Workload& edited) {
    edited.status.history.attempts = std::max(edited.status.history.attempts, stray.attempt);
    edited.status.conditions.set_false(condition::quota_reserved, stray.live ? reasons::on_hold : "PendingEvaluation",
                                       state.now(), stray.live ? stray_message : "");
    // It has run, which matters to those that depend on it.
    if (!edited.status.history.first_admitted_at) edited.status.history.first_admitted_at = state.now();
    if (!stray.live) take_outcome(state, edited, stray);
    if (stray.overdue && edited.spec.time_limit) end_for_time(state, edited);
  });
  settle(state, workload);
}

}  // namespace berth::engine
