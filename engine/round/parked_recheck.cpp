#include "engine/round/parked_recheck.h"

#include <utility>

namespace berth::engine {

void ParkedRecheck::note(std::span<const Entry> entries) {
  for (const Entry& entry : entries) {
    if (entry.failed() && (entry.recomputed || entry.resumed) && !entry.promised)
      doubtful_.insert(entry.workload->workload->id);
  }
}

bool ParkedRecheck::is_parked_but_fits(const WorkloadSnapshot& waiter) {
  return waiter.waits_in && waiter.waits_in->waiting.is_parked(waiter) &&
         fit_without_preemption(state_.snapshot(), waiter) && !state_.snapshot().policy().objection_to(waiter) &&
         !backfill_.is_held_back(waiter);
}

bool ParkedRecheck::wake_unless_tried(const WorkloadSnapshot& waiter) {
  constexpr std::size_t most_tries = 64;
  auto& tried = tried_[waiter.waits_in];
  if (tried.size() == most_tries || !tried.insert(state_.snapshot().bookmark_digest()).second) return false;
  state_.wake(*waiter.waits_in);
  return true;
}

bool ParkedRecheck::wake_one(std::int64_t reserved) {
  Snapshot& snapshot = state_.snapshot();
  if (std::exchange(reserved_, reserved) != reserved) tried_.clear();
  backfill_.renew_site_promises();
  for (auto next = doubtful_.begin(); next != doubtful_.end();) {
    const WorkloadSnapshot& waiter = snapshot.of(*next);
    if (!is_parked_but_fits(waiter)) {
      next = doubtful_.erase(next);
    } else if (wake_unless_tried(waiter)) {
      return true;
    } else {
      ++next;
    }
  }
  return std::ranges::any_of(snapshot.forest().queues(), [&](const ClusterQueueSnapshot& queue) {
    if (queue.waiting.memory().needs_quota) return false;
    const WorkloadSnapshot* promised = backfill_.promised_in(queue);
    return promised && is_parked_but_fits(*promised) && wake_unless_tried(*promised);
  });
}

}  // namespace berth::engine
