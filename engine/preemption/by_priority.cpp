#include "engine/preemption/search.h"

namespace berth::engine {
namespace {

using Line = std::vector<WorkloadSnapshot*>;
using Fit = Removals::Fit;

class PrioritySearch {
 public:
  PrioritySearch(const PreemptionProblem& problem, Fleet& fleet) : problem_(problem), fleet_(fleet) {}

  Victims run() {
    list_candidates();
    for (const Fit fit : attempts()) {
      Victims victims = attempt(fit);
      if (!victims.empty()) return victims;
    }
    return {};
  }

 private:
  struct Candidate {
    Victim victim;
    bool only_within_nominal = false;
  };

  /// Whether the queue, and each cohort between it and the one it shares with the preemptor, is over its quota.
  [[nodiscard]] bool exposed(const ClusterQueueSnapshot& other) const {
    for (const QuotaNode* node = &other; !problem_.queue.is_below(*node); node = node->parent) {
      if (!problem_.is_over(*node)) return false;
    }
    return true;
  }

  /// The lowest node on the preemptor's path that has the whole need within its own quota; null if none has.
  [[nodiscard]] const QuotaNode* lowest_owner() const {
    Usage arriving = problem_.need;
    for (const QuotaNode* node = &problem_.queue; node; node = node->parent) {
      if (std::ranges::none_of(arriving,
                               [&](const auto& item) { return node->cells[item.key].over_with(item.amount); })) {
        return node;
      }
      Usage spare;
      for (const auto& item : arriving) spare.add(item.key, node->cells[item.key].spare());
      arriving = arriving.beyond(spare);
    }
    return nullptr;
  }

  [[nodiscard]] Line line_of(ClusterQueueSnapshot& queue) const {
    Line line;
    std::ranges::copy_if(candidates_of(queue), std::back_inserter(line),
                         [this](const WorkloadSnapshot* holder) { return problem_.allows(*holder); });
    return line;
  }

  [[nodiscard]] bool cheap(const WorkloadSnapshot& holder) const {
    const Preemption& policy = problem_.queue.spec->preemption;
    return policy.while_borrowing && holder.priority < problem_.preemptor.priority &&
           holder.priority <= policy.max_priority_while_borrowing.value_or(holder.priority);
  }

  void list_candidates() {
    const QuotaNode* owner = lowest_owner();
    std::vector<Line> outside_owner;
    std::vector<Line> rivals;
    for (ClusterQueueSnapshot* other : problem_.queue.tree->queues) {
      if (other == &problem_.queue || !problem_.reaches(*other) || !exposed(*other)) continue;
      (owner && !other->is_below(*owner) ? outside_owner : rivals).push_back(line_of(*other));
    }

    for (WorkloadSnapshot* holder : merge_lines(std::move(outside_owner), VictimOrder())) {
      candidates_.push_back({{.holder = holder, .reason = PreemptionReason::InCohortReclamation}});
    }
    reclaims_own_quota_ = !candidates_.empty();
    for (WorkloadSnapshot* holder : merge_lines(std::move(rivals), VictimOrder())) {
      candidates_.push_back(
          cheap(*holder) ? Candidate{{.holder = holder, .reason = PreemptionReason::InCohortReclaimWhileBorrowing}}
                         : Candidate{.victim = {.holder = holder, .reason = PreemptionReason::InCohortReclamation},
                                     .only_within_nominal = true});
    }
    reaches_other_queues_ = !candidates_.empty();
    if (problem_.reaches(problem_.queue)) {
      for (WorkloadSnapshot* holder : line_of(problem_.queue)) {
        candidates_.push_back({{.holder = holder, .reason = PreemptionReason::InClusterQueue}});
      }
    }
    std::ranges::stable_partition(candidates_, [](const Candidate& each) { return each.victim.holder->leaving; });
  }

  [[nodiscard]] std::vector<Fit> attempts() const {
    const bool may_borrow = problem_.queue.spec->preemption.while_borrowing;
    const bool at_nominal = std::ranges::any_of(
        problem_.contested, [this](PairId pair) { return problem_.queue.cells[pair].over_with(1); });
    if (!reaches_other_queues_ || (!may_borrow && at_nominal)) return {Fit::Borrowing};
    if (!may_borrow && !reclaims_own_quota_) return {Fit::WithinNominal, Fit::Borrowing};
    return {Fit::Borrowing, Fit::WithinNominal};
  }

  [[nodiscard]] Victims attempt(Fit fit) const {
    Removals removals(problem_, fleet_, fit);
    for (const auto& [victim, only_within_nominal] : candidates_) {
      const ClusterQueueSnapshot& queue = *victim.holder->holds_in;
      if ((only_within_nominal && fit == Fit::Borrowing) || (&queue != &problem_.queue && !exposed(queue))) continue;
      removals.remove(victim);
      if (removals.preemptor_fits()) return removals.spare_the_unneeded();
    }
    return {};
  }

  const PreemptionProblem& problem_;
  Fleet& fleet_;
  std::vector<Candidate> candidates_;
  bool reclaims_own_quota_ = false;
  bool reaches_other_queues_ = false;
};

}  // namespace

Victims find_victims_by_priority(const PreemptionProblem& problem, Fleet& fleet) {
  return PrioritySearch(problem, fleet).run();
}

}  // namespace berth::engine
