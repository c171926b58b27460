#include "engine/round/heads.h"

namespace berth::engine {
namespace {

void pass_over(State& state, const Entry& entry, Progress& progress) {
  ++progress.parked;
  ClusterQueueSnapshot& queue = *entry.queue;
  const Workload& workload = *entry.workload->workload;
  const auto& objection = entry.objection;
  const bool is_personal = objection && objection->is_personal();
  if (is_personal || entry.workload->has_claim() || workload.status.turn.bookmarks != Bookmarks()) {
    state.edit(workload, [&](Workload& edited) {
      TurnStatus& turn = edited.status.turn;
      turn.claim.clear();
      turn.bookmarks = {};
      if (!is_personal) return;
      turn.parking = Parking::PassedOver;
      turn.passed_over_until =
          objection->draw ? std::optional(objection->draw->may_change_at(state.now())) : std::nullopt;
    });
  }
  if (!is_personal) park_class(state, entry);
  if (queue.waiting.memory().sticky == workload.uid &&
      (objection || queue.spec->strategy != QueueingStrategy::Backfill))
    state.make_sticky(queue, nullptr);
  if (!workload.holds_quota())
    note_hindrance(state, workload,
                   objection ? hindrance_for(*objection) : hindrance_for(entry.nomination.assignment.obstacle));
}

/// A promise goes to one that its user may start, and stays with it whatever becomes of the scores.
void settle_promise(State& state, ClusterQueueSnapshot& queue, Backfill& backfill, Progress& progress) {
  while (WorkloadSnapshot* first = queue.knows_users ? backfill.promised_in(queue) : nullptr) {
    if (const auto objection = state.snapshot().policy().objection_to(*first)) {
      pass_over(state, {.workload = first, .queue = &queue, .objection = objection}, progress);
      continue;
    }
    const bool is_kept = queue.spec->orders_users() && queue.waiting.is_parked(*first);
    if (is_kept && queue.waiting.memory().sticky != first->workload->uid) state.make_sticky(queue, first);
    return;
  }
}

void review_promises(State& state, Backfill& backfill, Progress& progress) {
  backfill.renew_site_promises();
  for (ClusterQueueSnapshot* queue : state.snapshot().policy().site_promisers())
    settle_promise(state, *queue, backfill, progress);
  backfill.renew_site_promises();
  for (ClusterQueueSnapshot& queue : state.snapshot().forest().queues()) {
    if (queue.spec->promise_scope == PromiseScope::Queue) settle_promise(state, queue, backfill, progress);
    const auto& known = queue.waiting.memory().promises;
    if (known && *known != backfill.promises_binding(queue)) state.unblock(queue);
  }
}

}  // namespace

std::vector<Entry> nominate_heads(State& state, Backfill& backfill, Progress& progress) {
  Snapshot& snapshot = state.snapshot();
  if (snapshot.policy().is_in_use()) review_promises(state, backfill, progress);
  std::vector<Entry> entries;
  entries.reserve(snapshot.forest().queues().size());
  for (ClusterQueueSnapshot& queue : snapshot.forest().queues()) {
    while (WorkloadSnapshot* head = queue.active() ? queue.waiting.head() : nullptr) {
      if (!entries.emplace_back(make_entry(snapshot, *head, backfill)).is_passed_over()) break;
      pass_over(state, entries.back(), progress);
      entries.pop_back();
    }
  }
  return entries;
}

void wake_due_queues(State& state) {
  if (!state.snapshot().policy().is_in_use()) return;
  for (ClusterQueueSnapshot& queue : state.snapshot().forest().queues()) {
    if (queue.waiting.memory().wake_at.value_or(Time::max()) <= state.now()) state.wake(queue);
  }
}

std::optional<Time> next_change_of_rules(State& state) {
  if (!state.snapshot().policy().is_in_use()) return std::nullopt;
  std::optional<Time> next = state.snapshot().policy().scores.next_change();
  for (const ClusterQueueSnapshot& queue : state.snapshot().forest().queues())
    keep_earliest(next, queue.waiting.memory().wake_at);
  return next;
}

}  // namespace berth::engine
