#include "engine/policy/policy.h"

namespace berth::engine {

Policy::Policy(const Site& site, Queues& queues, ResourceIds& resources, Fleet& fleet, Time now)
    : scores(site), budgets(site, resources), calendar(site.objects, fleet), resources_(resources), now_(now) {
  std::vector<ClusterQueueSnapshot*> all;
  for (ClusterQueueSnapshot& queue : queues) all.push_back(&queue);
  take_in(all, queues, site.objects);
}

void Policy::take_in(std::span<ClusterQueueSnapshot* const> linked, Queues& all, const Objects& objects) {
  site_promisers_.clear();
  for (ClusterQueueSnapshot& queue : all) {
    if (queue.spec->promise_scope == PromiseScope::Site) site_promisers_.push_back(&queue);
  }
  std::set<const CohortTree*> trees;
  for (ClusterQueueSnapshot* queue : linked) {
    describe(*queue, objects);
    scores.add(*queue);
    trees.insert(queue->tree);
  }
  for (const CohortTree* tree : trees) scores.rescale(*tree);
  is_in_use_ = std::ranges::any_of(all, [](const auto& queue) { return queue.has_timed_rules || queue.knows_users; });
  advance(now_);
}

void Policy::describe(ClusterQueueSnapshot& queue, const Objects& objects) const {
  queue.users.clear();
  queue.budgets_of_some.clear();
  queue.knows_users = queue.spec->per_user.has_value();
  queue.has_timed_rules = !objects.node_reservations.empty() || !site_promisers_.empty();
  for (const auto& [name, budget] : objects.budgets) {
    if (!budget.covers_queue(queue.name)) continue;
    queue.has_timed_rules = true;
    queue.knows_users = queue.knows_users || budget.each_user;
    if (!budget.each_user && !budget.users.empty()) queue.budgets_of_some.push_back(&budget);
  }
}

bool Policy::is_unmoved_by(const ClusterQueue& queue, const Objects& objects) const {
  const bool has_rules = queue.per_user || !objects.budgets.empty() || !objects.node_reservations.empty();
  return queue.promise_scope == PromiseScope::Queue && !queue.orders_users() && (is_in_use_ || !has_rules);
}

void Policy::advance(Time now) {
  now_ = now;
  scores.advance(now);
  budgets.advance(now);
}

void Policy::count(WorkloadSnapshot& workload, ClusterQueueSnapshot* queue, int sign) {
  const std::string& user = workload.workload->submitted_by;
  if (!budgets.empty() && workload.workload->holds_quota()) budgets.count(workload, sign);
  if (sign > 0 && queue && queue->knows_users && !workload.workload->finished()) {
    const auto [place, is_new] = queue->users.try_emplace(user);
    workload.user = &place->second;
    if (is_new && queue->spec->per_user) workload.user->limits = &queue->spec->per_user->limits_of(user);
    if (is_new) scores.refresh(*queue, user);
  }
  if (workload.user) count_for_user(workload, sign);
  if (sign < 0) workload.user = nullptr;
}

void Policy::count_passed_over(const WorkloadSnapshot& waiter, int sign) {
  const std::string& user = waiter.workload->submitted_by;
  include(passed_over_[user], waiter.workload->id, sign);
  if (passed_over_[user].empty()) passed_over_.erase(user);
}

/// The other options of a holder are paid for already, unless a move gives it its whole time again.
std::vector<Draw> Policy::draws_of(const WorkloadSnapshot& waiter, const Request& needed) const {
  const Workload& workload = *waiter.workload;
  const bool is_paid_for =
      workload.holds_quota() && !(workload.admitted() && workload.spec.definition->run.starts_afresh);
  return is_paid_for ? std::vector<Draw>() : budgets.draws_of(waiter, needed);
}

std::optional<Objection> Policy::objection_to(const WorkloadSnapshot& waiter, std::span<const int> counts,
                                              bool only_shared) const {
  if (!waiter.user && budgets.empty()) return std::nullopt;
  const Request needed = waiter.quota_needed(counts);
  if (waiter.user && !waiter.holds_in && !only_shared) {
    if (const auto excess = excess_over_limits(*waiter.user, needed, resources_)) return Objection{.excess = excess};
  }
  for (const Draw& draw : draws_of(waiter, needed)) {
    if (!draw.fits() && !(only_shared && draw.balance.budget->each_user)) return Objection{.draw = draw};
  }
  return std::nullopt;
}

std::optional<Objection> Policy::objection_to(const WorkloadSnapshot& waiter, bool only_shared) const {
  if (!waiter.user && budgets.empty()) return std::nullopt;
  return objection_to(waiter, least_counts(*waiter.workload, *waiter.waits_in->spec), only_shared);
}

bool Policy::would_shut_out(const WorkloadSnapshot& admitted, std::span<const int> counts,
                            const WorkloadSnapshot& other) const {
  if (admitted.holds_in || (!other.user && budgets.empty())) return false;
  const std::vector<int> least = least_counts(*other.workload, *other.waits_in->spec);
  if (other.user && other.user == admitted.user) {
    UserSnapshot then = *other.user;
    ++then.running;
    then.held.add(admitted.quota_needed(counts));
    if (excess_over_limits(then, other.quota_needed(least), resources_)) return true;
  }
  Drawings drawings(*this);
  return drawings.take(admitted, counts) && !drawings.take(other, least);
}

std::optional<Time> Policy::next_change(const WorkloadSnapshot& waiter) const {
  std::optional<Time> next = calendar.next_change(waiter, now_);
  // The round that asks may have admitted it by now.
  if (budgets.empty() || !waiter.waits_in) return next;
  for (const Draw& draw : draws_of(waiter, waiter.quota_needed(least_counts(*waiter.workload, *waiter.waits_in->spec))))
    keep_earliest(next, draw.may_change_at(now_));
  return next;
}

bool Drawings::take(const WorkloadSnapshot& waiter, std::span<const int> counts) {
  const auto taken_of = [&](const Balance& balance) -> AmountTime& {
    const std::string_view user = balance.budget->each_user ? std::string_view(waiter.workload->submitted_by) : "";
    return taken_[{balance.name, user, balance.resource}];
  };
  std::vector<Draw> draws = policy_.draws_of(waiter, waiter.quota_needed(counts));
  for (Draw& draw : draws) draw.balance.committed += taken_of(draw.balance);
  if (!std::ranges::all_of(draws, &Draw::fits)) return false;
  for (const Draw& draw : draws) taken_of(draw.balance) += draw.total();
  return true;
}

}  // namespace berth::engine
