#include "engine/lifecycle/requeuing.h"

#include "engine/lifecycle/tasks.h"
#include "engine/lifecycle/transitions.h"

namespace berth::engine {

std::optional<bool> requeue_rule(const Objects& objects, const Workload& workload) {
  const RunPolicy& policy = workload.spec.definition->run;
  if (policy.interaction != Interaction::None) return false;
  if (workload.status.run.starts_over) return true;
  if (policy.requeue || !workload.status.admission) return policy.requeue;
  const ClusterQueue* queue = lookup(objects.cluster_queues, workload.status.admission->cluster_queue);
  return queue ? queue->requeue_on_eviction : std::nullopt;
}

bool refuse_second_run(State& state, const Workload& workload) {
  const RunStatus& run = workload.status.run;
  if (run.ending || !workload.admitted()) return false;
  const bool runs_only_once = requeue_rule(state.objects(), workload) == false;
  if (!runs_only_once && !workload.spec.definition->run.starts_afresh) return false;
  const Condition* evicted = workload.status.conditions.if_true(condition::evicted);
  if (!evicted) {
    // A JobSet that restarts stops its pods by its own rules.
    const auto displaced = std::ranges::find_if(run.pods, [&](const Pod& pod) {
      return pod.state == PodState::Stopped && pod.started_at && !is_surplus(workload, pod);
    });
    if (displaced == run.pods.end() || run.restarts > 0) return false;
    state.edit(workload, [&](Workload& edited) {
      evict(state, edited,
            {.reason = eviction::node_failures,
             .message = formatted("node {} is drained, or has failed", displaced->node)});
    });
    return true;
  }
  // Whoever holds a job means to release it, but an interactive one has lost its client by then.
  const bool is_held = evicted->reason.starts_with(eviction::deactivated) &&
                       workload.spec.definition->run.interaction == Interaction::None;
  const bool has_run = run.pods.empty()
                           ? workload.pods_ready()
                           : std::ranges::any_of(run.pods, [](const Pod& pod) { return pod.started_at.has_value(); });
  if (!runs_only_once || is_held || !has_run || workload.may_have_processes()) return false;
  state.edit(workload, [&](Workload& edited) {
    conclude(state, edited,
             {.reason = evicted->reason,
              .message = formatted("it is not to be queued again, and was evicted: {}", evicted->message)});
  });
  return true;
}

}  // namespace berth::engine
