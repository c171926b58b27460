// The part of State that parks and wakes those who wait.

#include "engine/snapshot/state.h"

namespace berth::engine {

/// Notes what is stored for a queue before it first changes, so that only the difference is written.
void State::remember(std::string_view queue) {
  ++revision_;
  if (!stored_memory_.contains(queue)) stored_memory_.emplace(queue, site_.queue_memory[std::string(queue)]);
  if (!undo_ || undo_->is_incomplete || undo_->queues.contains(queue)) return;
  const QueueMemory& memory = site_.queue_memory[std::string(queue)];
  const WorkloadSnapshot* sticky = snapshot_->forest().queue(queue)->waiting.sticky();
  undo_->queues.emplace(
      queue, Undo::OfQueue{.memory = memory, .sticky = sticky ? std::optional(sticky->workload->id) : std::nullopt});
}

void State::block(ClusterQueueSnapshot& queue, std::span<const ClassId> classes, bool lacks_quota) {
  remember(queue.name);
  for (const ClassId blocked : classes) queue.waiting.block(blocked, lacks_quota);
}

void State::expect(ClusterQueueSnapshot& queue, std::optional<Time> until, std::optional<std::uint64_t> promises) {
  remember(queue.name);
  queue.waiting.expect(until, promises);
}

void State::make_sticky(ClusterQueueSnapshot& queue, WorkloadSnapshot* workload) {
  remember(queue.name);
  queue.waiting.make_sticky(workload);
}

void State::unblock(ClusterQueueSnapshot& queue) {
  if (queue.waiting.memory().blocked.empty()) return;
  remember(queue.name);
  queue.waiting.unblock_all();
}

void State::wake(ClusterQueueSnapshot& queue) {
  unblock(queue);
  while (!queue.parked_until_woken.empty()) {
    edit(workload(*queue.parked_until_woken.begin()),
         [](Workload& parked) { parked.status.turn.parking = Parking::None; });
  }
}

void State::wake(const CohortTree& tree) {
  for (ClusterQueueSnapshot* queue : tree.queues) wake(*queue);
}

void State::forget_preemptions(const CohortTree& tree) {
  for (const ClusterQueueSnapshot* queue : tree.queues) {
    while (!queue->preemptors.empty()) {
      edit(workload(*queue->preemptors.begin()), [](Workload& preemptor) { preemptor.status.turn.preemptions = 0; });
    }
  }
}

void State::wake_topology_users() {
  for (ClusterQueueSnapshot& queue : snapshot_->forest().queues()) {
    const QueueMemory& memory = queue.waiting.memory();
    if (!memory.blocked.empty() && !memory.needs_quota && queue.uses_topology()) wake(queue);
  }
}

void State::wake_those_behind_rules() {
  for (ClusterQueueSnapshot& queue : snapshot_->forest().queues()) {
    if (queue.waiting.memory().wake_at || queue.waiting.memory().promises) wake(queue);
  }
}

void State::reconsider(const Workload& passed_over) {
  edit(passed_over, [this](Workload& edited) {
    edited.status.turn.parking = Parking::None;
    edited.status.turn.passed_over_until.reset();
    if (!edited.holds_quota()) edited.status.conditions.set_false(condition::quota_reserved, "PendingEvaluation", now_);
  });
}

void State::reconsider_all() {
  const auto& by_user = snapshot_->policy().passed_over();
  while (!by_user.empty()) reconsider(workload(*by_user.begin()->second.begin()));
  wake_those_behind_rules();
}

void State::outdate_bookmarks(const ClusterQueueSnapshot& queue) {
  for (const WorkloadId id : std::vector(queue.bookmarked.begin(), queue.bookmarked.end())) {
    const Bookmarks& bookmarks = workload(id).status.turn.bookmarks;
    if (bookmarks.outdated || bookmarks.marks.empty()) continue;
    if (bookmarks.recent) {
      touch(workload(id)).status.turn.bookmarks.outdated = true;
    } else {
      edit(workload(id), [](Workload& waiter) { waiter.status.turn.bookmarks = {}; });
    }
  }
}

}  // namespace berth::engine
