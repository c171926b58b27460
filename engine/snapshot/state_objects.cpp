// The part of State that changes objects other than workloads.

#include "engine/snapshot/state.h"

namespace berth::engine {

void State::edit_objects(const std::function<void(Objects&)>& change) {
  ++revision_;
  if (undo_) undo_->is_incomplete = true;
  snapshot_.reset();
  change(site_.objects);
  forget_deleted_queues();
  rebuild_snapshot(false);
  follow_queues();
  agenda_.changed.clear();
  for (const auto& [id, workload] : site_.workloads) follow_objects(workload);
}

std::vector<WorkloadId> State::replace_object(const ObjectKey& key, std::optional<Object> next, Following way) {
  ++revision_;
  if (undo_) undo_->objects.push_back({.key = key, .object = site_.objects.find(key), .way = way});
  // What a queue remembered is put back before the queue itself would be.
  if (undo_ && !next && key.kind == Kind::ClusterQueue && undo_->queues.contains(key.name.name))
    undo_->is_incomplete = true;
  std::vector<WorkloadId> attached = snapshot_->replace(key, std::move(next), way, while_busy);
  if (way == Following::ByAttaching) {
    agenda_.bound_nothing_with.reset();
    follow_queues();
    for (const WorkloadId id : attached) follow_objects(workload(id));
  } else if (key.kind == Kind::ClusterQueue || key.kind == Kind::Cohort) {
    follow_quotas(key);
  }
  return attached;
}

void State::follow_quotas(const ObjectKey& key) {
  const QuotaNode* owner = key.kind == Kind::Cohort ? &snapshot_->forest().cohorts().at(key.name.name)
                                                    : static_cast<QuotaNode*>(snapshot_->forest().queue(key.name.name));
  if (!owner) return follow_all_shares();
  for (ClusterQueueSnapshot* queue : owner->tree->queues) follow_shares(*queue);
  // Under another quota, some may be too early to start.
  if (agenda_.bound_nothing_with) agenda_.bound_nothing_with->holdings = 0;
}

/// Drops what the queues' strategies no longer have a use for.
void State::follow_queues() {
  for (ClusterQueueSnapshot& queue : snapshot_->forest().queues()) {
    if (queue.waiting.memory().sticky.empty()) continue;
    const QueueingStrategy strategy = queue.spec->strategy;
    if (strategy == QueueingStrategy::StrictFIFO ||
        (strategy == QueueingStrategy::Backfill && !queue.spec->orders_users()))
      make_sticky(queue, nullptr);
  }
  follow_all_shares();
}

/// For one that has been attached anew, and may no longer be in a line.
void State::follow_objects(const Workload& workload) {
  agenda_.changed.push_back(workload.id);
  if (snapshot_->of(workload.id).waits_in) return;
  ClusterQueueSnapshot* queue = snapshot_->queue_of(workload);
  if (queue && queue->waiting.memory().sticky == workload.uid) make_sticky(*queue, nullptr);
  if (!workload.status.turn.has_place_in_line()) return;
  WorkloadStatus& status = touch(workload).status;
  status.turn.bookmarks = {};
  status.turn.claim.clear();
  status.turn.parking = Parking::None;
}

void State::forget_deleted_queues() {
  std::erase_if(site_.queue_memory, [this](const auto& entry) {
    if (site_.objects.cluster_queues.contains(entry.first)) return false;
    remember(entry.first);
    return true;
  });
  std::erase_if(site_.usage_history, [this](const auto& entry) {
    if (site_.objects.local_queues.contains(entry.first)) return false;
    changes_.usage_history[entry.first].reset();
    return true;
  });
}

void State::restore_memory(const ByName<QueueMemory>& memory) {
  edit_objects([&](Objects&) {
    for (const auto& [queue, restored] : memory) {
      remember(queue);
      site_.queue_memory[queue] = restored;
    }
  });
}

}  // namespace berth::engine
