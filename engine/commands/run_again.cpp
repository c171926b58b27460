#include "engine/commands/run_again.h"

#include <utility>

#include "engine/commands/commands.h"
#include "engine/lifecycle/settle.h"
#include "engine/lifecycle/transitions.h"
#include "engine/model/time_limits.h"

namespace berth::engine {

bool can_requeue(const Workload& workload) {
  return workload.admitted() && !workload.status.run.ending &&
         workload.spec.definition->run.interaction == Interaction::None;
}

void requeue(State& state, const Workload& workload) {
  state.edit(workload, [&](Workload& edited) {
    edited.status.run.starts_over = true;
    if (edited.leaving()) state.record(edited, EventAction::Requeued, eviction::requeued);
    evict(state, edited, {.reason = eviction::requeued, .message = formatted("{} has requeued it", state.actor())});
  });
  settle(state, workload);
}

const Workload& retry(State& state, Workload workload) {
  if (const auto excess =
          excess_time_limit(queue_for(state.objects(), workload.name.space, workload.spec), workload.spec))
    refuse(workload, "has " + *excess);
  check_room_to_submit(state, workload, 1);
  WorkloadStatus old = std::exchange(workload.status, {});
  WorkloadStatus& status = workload.status;
  status.history = {.attempts = old.history.attempts,
                    .first_admitted_at = old.history.first_admitted_at,
                    .evictions = std::move(old.history.evictions)};
  status.admin.reserved_as = std::move(old.admin.reserved_as);
  status.ties.dependencies = std::move(old.ties.dependencies);
  status.ties.behind_namesake = workload.spec.definition->run.singleton;
  const auto& array = workload.spec.definition->run.array;
  status.ties.throttled = array && array->most_at_once;
  // The order of its queue counts from this.
  status.conditions.set_true(condition::evicted, eviction::requeued, state.now(),
                             formatted("{} has retried it", state.actor()));

  ++workload.generation;
  const Workload& revived = state.revive(std::move(workload));
  settle(state, revived);
  return revived;
}

}  // namespace berth::engine
