#include "engine/second_look.h"

namespace berth::engine {

void SecondLook::note(std::span<const Entry> entries) {
  for (const Entry& entry : entries) {
    const Workload& workload = *entry.workload->workload;
    const bool failed = entry.outcome == Outcome::NoFit || entry.outcome == Outcome::Blocked;
    if (failed && (entry.recomputed || !workload.status.bookmarks.marks.empty())) doubtful_.insert(workload.id);
  }
}

bool SecondLook::wake_one(State& state, std::int64_t reserved) {
  while (!doubtful_.empty()) {
    const WorkloadId id = doubtful_.extract(doubtful_.begin()).value();
    WorkloadSnapshot& waiter = state.snapshot().of(id);
    const std::int64_t* woken_at = lookup(woken_at_, id);
    if ((woken_at && *woken_at == reserved) || !waiter.waits_in || !waiter.waits_in->waiting.is_parked(waiter)) continue;
    if (!fit_without_preemption(state.snapshot(), waiter)) continue;
    woken_at_[id] = reserved;
    state.wake(*waiter.waits_in);
    return true;
  }
  return false;
}

}  // namespace berth::engine
