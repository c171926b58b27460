// The part of State that keeps what the site's rules need of the past: usage, users' shares, and Budgets' ledgers.

#include "engine/snapshot/state.h"

#include <utility>

namespace berth::engine {

void State::set_history(const Name& queue, UsageHistory history) {
  ++revision_;
  if (undo_) undo_->usage_history.try_emplace(queue, optional_copy(lookup(site_.usage_history, queue)));
  changes_.usage_history[queue] = history;
  site_.usage_history[queue] = std::move(history);
  // It is missing if its creation has just been undone.
  LocalQueueSnapshot* seen = lookup(snapshot_->local_queues(), queue);
  if (seen && seen->tracked) snapshot_->refresh_usage(*seen);
}

void State::set_share(const QueueUser& user, std::optional<ShareHistory> history) {
  ++revision_;
  if (undo_) undo_->shares.try_emplace(user, optional_copy(lookup(site_.shares, user)));
  changes_.shares[user] = history;
  history ? void(site_.shares[user] = *history) : void(site_.shares.erase(user));
  if (ClusterQueueSnapshot* queue = snapshot_->forest().queue(user.cluster_queue))
    snapshot_->policy().scores.refresh(*queue, user.user);
}

void State::follow_share(const Workload& workload, ClusterQueueSnapshot* queue) {
  if (queue && queue->spec->orders_users()) follow_share(*queue, workload.submitted_by);
}

void State::follow_share(ClusterQueueSnapshot& queue, const std::string& user) {
  const QueueUser key{.cluster_queue = std::string(queue.name), .user = user};
  const UserSnapshot* seen = lookup(queue.users, user);
  const ShareHistory* known = lookup(site_.shares, key);
  const double share = seen ? snapshot_->policy().scores.share_of(queue, *seen) : 0;
  if (share == (known ? known->share : 0)) return;
  const double average = known ? known->average_at(now_, queue.spec->per_user.value().half_life) : 0;
  set_share(key, ShareHistory{.share = share, .average = average, .since = now_});
}

/// After an edit of the objects, which may have changed what a share is a share of.
void State::follow_all_shares() {
  std::vector<QueueUser> unwanted;
  for (const auto& [key, history] : site_.shares) {
    const ClusterQueueSnapshot* queue = snapshot_->forest().queue(key.cluster_queue);
    if (!queue || !queue->spec->orders_users()) unwanted.push_back(key);
  }
  for (const QueueUser& key : unwanted) set_share(key, std::nullopt);

  for (ClusterQueueSnapshot& queue : snapshot_->forest().queues()) follow_shares(queue);
}

void State::follow_shares(ClusterQueueSnapshot& queue) {
  if (!queue.spec->orders_users()) return;
  for (const auto& entry : queue.users) follow_share(queue, entry.first);
}

void State::set_spent(const Period& period, const Expense& expense, double used) {
  ++revision_;
  if (undo_) undo_->spent.try_emplace({period, expense}, optional_copy(lookup(site_.ledgers[period], expense)));
  const double before = std::exchange(site_.ledgers[period][expense], used);
  snapshot_->policy().budgets.add_spent(period, expense,
                                        static_cast<AmountTime>(used) - static_cast<AmountTime>(before));
  changes_.ledgers.push_back({.period = period, .expense = expense, .used = used});
}

/// A ledger outlives its Budget until its period is over, so that making that again refunds nothing.
void State::spend(const Workload& workload, const Admission& admission, Period run) {
  if (site_.ledgers.empty() && site_.objects.budgets.empty()) return;
  std::set<Period> periods;
  for (const auto& [name, budget] : site_.objects.budgets) periods.insert(budget.period_at(now_));
  for (auto next = site_.ledgers.begin(); next != site_.ledgers.end();) {
    if (next->first.until > now_ || periods.contains(next->first)) {
      periods.insert((next++)->first);
    } else {
      if (undo_) undo_->is_incomplete = true;
      changes_.ledgers.push_back({.period = next->first});
      next = site_.ledgers.erase(next);
    }
  }

  for (const Period& period : periods) {
    const Duration time = period.overlap(run.from, run.until);
    for (const PodSetAssignment& pod_set : admission.pod_sets) {
      for (const auto& [resource, flavor, amount] : pod_set.resources) {
        if (amount == 0 || time == Duration(0)) continue;
        const Expense expense{.by = {.cluster_queue = admission.cluster_queue, .user = workload.submitted_by},
                              .resource = resource};
        set_spent(period, expense,
                  optional_copy(lookup(site_.ledgers[period], expense)).value_or(0) +
                      static_cast<double>(AmountTime{amount} * time.count()));
      }
    }
  }
}

}  // namespace berth::engine
