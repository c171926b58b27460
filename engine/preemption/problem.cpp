#include "engine/preemption/problem.h"

namespace berth::engine {
namespace {

bool heavier_user_first(const WorkloadSnapshot* a, const WorkloadSnapshot* b) {
  if (a->leaving == b->leaving && a->local_usage() != b->local_usage()) return a->local_usage() > b->local_usage();
  return VictimOrder()(a, b);
}

}  // namespace

bool PreemptionProblem::reaches(const ClusterQueueSnapshot& other) const {
  const Preemption& policy = queue.spec->preemption;
  return (&other == &queue ? policy.within_queue : policy.reclaim) != PreemptionPolicy::Never && other.active() &&
         !other.holders.empty();
}

bool PreemptionProblem::allows(const WorkloadSnapshot& holder) const {
  if (&holder == &preemptor || (earlier_victims_gone && holder.victim_in_this_round) || holder.protected_until > now)
    return false;
  const Preemption& policies = queue.spec->preemption;
  const PreemptionPolicy policy = holder.holds_in == &queue ? policies.within_queue : policies.reclaim;
  const bool newer_peer = holder.priority == preemptor.priority && holder.order_time > preemptor.order_time;
  const bool outranked = policy == PreemptionPolicy::Any || holder.priority < preemptor.priority ||
                         (policy == PreemptionPolicy::LowerOrNewerEqualPriority && newer_peer);
  return outranked && std::ranges::any_of(contested, [&](PairId pair) { return holder.charge.has(pair); });
}

bool PreemptionProblem::is_over(const QuotaNode& node) const {
  return std::ranges::any_of(contested, [&](PairId pair) { return node.over(pair); });
}

const std::vector<WorkloadSnapshot*>& candidates_of(ClusterQueueSnapshot& queue) {
  if (!queue.victim_order.empty()) return queue.victim_order;
  if (!queue.orders_by_usage) return queue.victim_order = {queue.holders.begin(), queue.holders.end()};

  ByName<std::vector<WorkloadSnapshot*>> by_local_queue;
  for (WorkloadSnapshot* holder : queue.holders) by_local_queue[holder->workload->spec.queue].push_back(holder);
  std::vector<std::vector<WorkloadSnapshot*>> lines;
  for (auto& [name, line] : by_local_queue) lines.push_back(std::move(line));
  return queue.victim_order = merge_lines(std::move(lines), heavier_user_first);
}

Removals::~Removals() {
  for (const Victim& victim : removed_) count(victim, 1);
}

void Removals::count(const Victim& victim, int sign) {
  victim.holder->holds_in->use(victim.holder->charge, sign);
  if (problem_.gangs) fleet_.assign(victim.holder->node_usage, sign);
}

void Removals::remove(Victim victim) { count(removed_.emplace_back(victim), -1); }

bool Removals::preemptor_fits() const {
  const auto within_nominal = [this](const Usage::Item& item) {
    return !problem_.queue.cells[item.key].over_with(item.amount);
  };
  return problem_.queue.has_room(problem_.need) &&
         (fit_ == Fit::Borrowing || std::ranges::all_of(problem_.need, within_nominal)) &&
         (!problem_.gangs || problem_.gangs->fits(Occupancy::AsItIs));
}

Victims Removals::spare_the_unneeded() {
  for (std::size_t i = removed_.size() - 1; i-- > 0;) {
    count(removed_[i], 1);
    if (preemptor_fits()) {
      removed_[i].holder = nullptr;
    } else {
      count(removed_[i], -1);
    }
  }
  std::erase_if(removed_, [](const Victim& victim) { return victim.holder == nullptr; });
  return removed_;
}

}  // namespace berth::engine
