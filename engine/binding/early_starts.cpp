#include "engine/binding/early_starts.h"

#include "engine/snapshot/what_if.h"

namespace berth::engine {
namespace {

bool has_begun(const Workload& workload) {
  return workload.status.run.runner != Runner::Nobody || !workload.status.run.pods.empty();
}

bool is_overdrawn(const WorkloadSnapshot& holder) {
  return std::ranges::any_of(holder.charge, [&](const Usage::Item& item) {
    for (const QuotaNode* node = holder.holds_in; node; node = node->parent) {
      if (node->free(item.key) < 0) return true;
    }
    return false;
  });
}

/// Without one, waiting would not help: the quota has been lowered under those that hold it.
bool has_leaver(const CohortTree& tree) {
  return std::ranges::any_of(tree.queues, [](const ClusterQueueSnapshot* queue) {
    return !queue->holders.empty() && (*queue->holders.begin())->leaving;
  });
}

void leave_only_what_runs(const CohortTree& tree, WhatIf& what_if) {
  for (ClusterQueueSnapshot* queue : tree.queues) {
    for (const WorkloadSnapshot* holder : queue->holders) {
      if (!has_begun(*holder->workload)) what_if.use(*queue, holder->charge, -1);
    }
  }
}

}  // namespace

std::set<WorkloadId> too_early_to_start(Snapshot& snapshot, const std::vector<WorkloadId>& unbound) {
  std::vector<const WorkloadSnapshot*> newcomers;
  std::map<const CohortTree*, bool> is_crowded;
  for (const WorkloadId id : unbound) {
    const WorkloadSnapshot& holder = snapshot.of(id);
    if (!holder.holds_in || has_begun(*holder.workload)) continue;
    newcomers.push_back(&holder);
    const CohortTree* tree = holder.holds_in->tree;
    if (!is_crowded.contains(tree) && is_overdrawn(holder)) is_crowded[tree] = has_leaver(*tree);
  }
  std::erase_if(is_crowded, [](const auto& entry) { return !entry.second; });

  WhatIf running(snapshot.fleet());
  for (const auto& [tree, crowded] : is_crowded) leave_only_what_runs(*tree, running);
  std::set<WorkloadId> too_early;
  for (const WorkloadSnapshot* holder : newcomers) {
    ClusterQueueSnapshot& queue = *holder->holds_in;
    if (!is_crowded.contains(queue.tree)) continue;
    const auto overruns = [&](const Usage::Item& item) { return queue.would_overrun(item.key, item.amount); };
    if (std::ranges::any_of(holder->charge, overruns)) {
      too_early.insert(holder->workload->id);
    } else {
      running.use(queue, holder->charge, 1);
    }
  }
  return too_early;
}

}  // namespace berth::engine
