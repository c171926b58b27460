#include "engine/second_look.h"

namespace berth::engine {

void SecondLook::note(std::span<const Entry> entries) {
  for (const Entry& entry : entries) {
    const Workload& workload = *entry.workload->workload;
    const bool failed = entry.outcome == Outcome::NoFit || entry.outcome == Outcome::Blocked;
    const bool saw_less = entry.recomputed || !workload.status.bookmarks.marks.empty();
    if (failed && saw_less && !entry.promised) doubtful_.insert(workload.id);
  }
}

bool SecondLook::wake_if_it_fits(const WorkloadSnapshot& waiter, std::int64_t reserved) {
  ClusterQueueSnapshot* queue = waiter.waits_in;
  const std::int64_t* woken_at = lookup(woken_at_, queue);
  if (!queue || !queue->waiting.is_parked(waiter) || (woken_at && *woken_at == reserved)) return false;
  if (!fit_without_preemption(state_.snapshot(), waiter)) return false;
  woken_at_[queue] = reserved;
  state_.wake(*queue);
  return true;
}

bool SecondLook::wake_one(std::int64_t reserved) {
  while (!doubtful_.empty()) {
    if (wake_if_it_fits(state_.snapshot().of(doubtful_.extract(doubtful_.begin()).value()), reserved)) return true;
  }
  return std::ranges::any_of(state_.snapshot().forest().queues(), [&](const ClusterQueueSnapshot& queue) {
    const WorkloadSnapshot* promised = backfill_.promised_in(queue);
    return promised && wake_if_it_fits(*promised, reserved);
  });
}

}  // namespace berth::engine
