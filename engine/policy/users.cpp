#include "engine/policy/users.h"

#include <utility>

namespace berth::engine {
namespace {

void add_nominal(const QuotaNode& node, Request& sum) {
  for (PairId pair = 0; pair < node.cells.size(); ++pair)
    sum.add(node.tree->pairs[pair].resource, node.cells[pair].nominal);
}

void add_nominal_below(const CohortSnapshot& cohort, Request& sum) {
  add_nominal(cohort, sum);
  for (const CohortSnapshot* child : cohort.cohorts) add_nominal_below(*child, sum);
  for (const ClusterQueueSnapshot* child : cohort.queues) add_nominal(*child, sum);
}

Request nominal_for_shares(const ClusterQueueSnapshot& queue) {
  Request own;
  Request of_tree;
  add_nominal(queue, own);
  if (queue.tree->root) add_nominal_below(*queue.tree->root, of_tree);
  for (const auto& [resource, amount] : of_tree) {
    if (own[resource] == 0) own.add(resource, amount);
  }
  return own;
}

Time end_of_step(Time now, Duration half_life) {
  const Duration step = std::max<Duration>(half_life / 256, Seconds(1));
  return Time((now.time_since_epoch() / step + 1) * step);
}

}  // namespace

std::optional<Excess> excess_over_limits(const UserSnapshot& user, const Request& needed, ResourceIds& resources) {
  if (!user.limits) return std::nullopt;
  std::optional<Excess> found;
  if (const auto& most = user.limits->running; most && user.running >= *most)
    found = {.held = user.running, .needed = 1, .limit = *most};
  for (const auto& [name, limit] : user.limits->resources) {
    const ResourceId id = resources.id(name);
    const Excess excess{.resource = name, .held = user.held[id], .needed = needed[id], .limit = limit};
    if (excess.needed > limit) return excess;
    if (!found && excess.needed > 0 && plus(excess.held, excess.needed) > limit) found = excess;
  }
  return found;
}

void count_for_user(const WorkloadSnapshot& workload, int sign) {
  UserSnapshot& user = *workload.user;
  user.submitted += sign;
  if (!workload.holds_in) return;
  user.running += sign;
  // Its options may hold different flavors, of which only one will be used.
  std::vector<int> counts = workload.workload->counts();
  for (std::size_t i = 0; i < counts.size(); ++i)
    counts[i] = std::min(counts[i], workload.workload->status.admission->pod_sets[i].count);
  for (const auto& [resource, amount] : workload.quota_needed(counts)) user.held.add(resource, amount * sign);
}

void UserScores::add(ClusterQueueSnapshot& queue) {
  if (queue.spec->orders_users()) queues_.try_emplace(&queue);
}

void UserScores::rescale(const CohortTree& tree) {
  for (const ClusterQueueSnapshot* queue : tree.queues) {
    if (Scale* scale = lookup(queues_, queue)) scale->nominal = nominal_for_shares(*queue);
  }
}

double UserScores::share_of(const ClusterQueueSnapshot& queue, const UserSnapshot& user) const {
  double share = 0;
  for (const auto& [resource, nominal] : queues_.find(&queue)->second.nominal) {
    if (nominal > 0) share = std::max(share, static_cast<double>(user.held[resource]) / static_cast<double>(nominal));
  }
  return share;
}

void UserScores::advance(Time now) {
  for (auto& [queue, scale] : queues_) {
    const Time at = end_of_step(now, queue->spec->per_user->half_life);
    if (std::exchange(scale.scored_at, at) == at) continue;
    for (const auto& entry : queue->users) refresh(*queue, entry.first);
  }
}

void UserScores::refresh(ClusterQueueSnapshot& queue, const std::string& user) {
  const Scale* scale = lookup(queues_, &queue);
  UserSnapshot* seen = scale ? lookup(queue.users, user) : nullptr;
  if (!seen) return;
  const ShareHistory* history = lookup(site_.shares, QueueUser{.cluster_queue = std::string(queue.name), .user = user});
  queue.waiting.rescore(*seen, history ? history->score_at(scale->scored_at, queue.spec->per_user->half_life) : 0);
}

std::optional<Time> UserScores::next_change() const {
  std::optional<Time> next;
  for (const auto& [queue, scale] : queues_) {
    if (queue->users.size() > 1 && queue->active() && queue->waiting.head()) keep_earliest(next, scale.scored_at);
  }
  return next;
}

}  // namespace berth::engine
