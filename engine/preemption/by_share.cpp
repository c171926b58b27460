#include <map>
#include <span>

#include "engine/preemption/search.h"

namespace berth::engine {
namespace {

/// Shares are compared as they would be with the preemptor admitted.
class NeedAdded {
 public:
  explicit NeedAdded(const PreemptionProblem& problem) : problem_(problem) { problem_.queue.use(problem_.need, 1); }
  NeedAdded(const NeedAdded&) = delete;
  NeedAdded& operator=(const NeedAdded&) = delete;
  ~NeedAdded() { problem_.queue.use(problem_.need, -1); }

 private:
  const PreemptionProblem& problem_;
};

/// The child of the lowest common cohort that leads to `from`.
const QuotaNode& side_of(const QuotaNode& from, const QuotaNode& other) {
  const QuotaNode* node = &from;
  while (!other.is_below(*node->parent)) node = node->parent;
  return *node;
}

class ShareSearch {
 public:
  ShareSearch(const PreemptionProblem& problem, Fleet& fleet)
      : problem_(problem),
        own_(problem.queue),
        removals_(problem, fleet, Removals::Fit::Borrowing),
        entitled_(std::ranges::none_of(problem.contested,
                                       [&](PairId pair) { return own_.cells[pair].over_with(problem.need[pair]); })) {}

  Victims run(const std::vector<FairStrategy>& strategies) {
    if (remove_until_fit([&](ClusterQueueSnapshot& queue) { return first_step(queue, strategies.front()); })) {
      return removals_.spare_the_unneeded();
    }
    if (strategies.size() == 1) return {};
    in_second_phase_ = true;
    for (auto& [queue, line] : lines_) line.rest = {&line.first_set_aside, line.first_set_aside ? 1U : 0U};
    if (remove_until_fit([&](ClusterQueueSnapshot& queue) { return second_step(queue); })) {
      return removals_.spare_the_unneeded();
    }
    return {};
  }

 private:
  /// Made when the search first looks at a queue, so that its cost follows the steps and not the tree.
  struct Line {
    std::span<WorkloadSnapshot* const> rest;
    WorkloadSnapshot* first_set_aside = nullptr;
  };

  Line& line_of(ClusterQueueSnapshot& queue) {
    const auto [place, is_new] = lines_.try_emplace(&queue);
    if (is_new && !in_second_phase_ && problem_.reaches(queue) && (&queue == &own_ || problem_.is_over(queue))) {
      place->second.rest = candidates_of(queue);
    }
    return place->second;
  }

  WorkloadSnapshot* front(ClusterQueueSnapshot& queue) {
    auto& rest = line_of(queue).rest;
    while (!rest.empty() && !problem_.allows(*rest.front())) rest = rest.subspan(1);
    return rest.empty() ? nullptr : rest.front();
  }

  WorkloadSnapshot* pop(ClusterQueueSnapshot& queue) {
    WorkloadSnapshot* first = front(queue);
    if (first) line_of(queue).rest = line_of(queue).rest.subspan(1);
    return first;
  }

  bool is_open(ClusterQueueSnapshot& queue) { return (&queue == &own_ || queue.borrows()) && front(queue); }

  bool is_open(const CohortSnapshot& cohort) {
    const auto open = [this](auto* child) { return is_open(*child); };
    return (own_.is_below(cohort) || cohort.borrows()) &&
           (std::ranges::any_of(cohort.queues, open) || std::ranges::any_of(cohort.cohorts, open));
  }

  bool front_goes_first(ClusterQueueSnapshot& a, ClusterQueueSnapshot& b) {
    if (front(a)->leaving == front(b)->leaving && (&a == &own_ || &b == &own_)) return &b == &own_;
    return VictimOrder()(front(a), front(b));
  }

  /// Descends into the open child with the highest share.
  ClusterQueueSnapshot* choose(const CohortSnapshot& cohort) {
    std::optional<Share> highest;
    const CohortSnapshot* best_cohort = nullptr;
    ClusterQueueSnapshot* best_queue = nullptr;
    for (const CohortSnapshot* child : cohort.cohorts) {
      const Share share = child->share();
      if ((highest && share <= *highest) || !is_open(*child)) continue;
      highest = share;
      best_cohort = child;
    }
    for (ClusterQueueSnapshot* child : cohort.queues) {
      const Share share = child->share();
      if ((highest && share < *highest) || !is_open(*child)) continue;
      if (share == highest && !(best_queue && front_goes_first(*child, *best_queue))) continue;
      highest = share;
      best_queue = child;
    }
    return best_queue || !best_cohort ? best_queue : choose(*best_cohort);
  }

  bool remove_until_fit(const auto& step) {
    for (;;) {
      std::optional<Victim> victim;
      {
        const NeedAdded added(problem_);
        ClusterQueueSnapshot* queue = own_.parent ? choose(*own_.tree->root) : &own_;
        if (!queue || !front(*queue)) return false;
        victim = step(*queue);
      }
      if (!victim) continue;
      removals_.remove(*victim);
      if (removals_.preemptor_fits()) return true;
    }
  }

  [[nodiscard]] bool passes(const WorkloadSnapshot& candidate, FairStrategy strategy) const {
    ClusterQueueSnapshot& queue = *candidate.holds_in;
    const Share preemptor = side_of(own_, queue).share();
    const QuotaNode& target = side_of(queue, own_);
    if (strategy == FairStrategy::LessThanInitialShare) return preemptor < target.share();
    queue.use(candidate.charge, -1);
    const Share afterwards = target.share();
    queue.use(candidate.charge, 1);
    return preemptor <= afterwards;
  }

  std::optional<Victim> first_step(ClusterQueueSnapshot& queue, FairStrategy strategy) {
    if (&queue == &own_) return Victim{.holder = pop(queue), .reason = PreemptionReason::InClusterQueue};
    if (entitled_) return Victim{.holder = pop(queue), .reason = PreemptionReason::InCohortReclamation};
    while (WorkloadSnapshot* candidate = pop(queue)) {
      if (passes(*candidate, strategy))
        return Victim{.holder = candidate, .reason = PreemptionReason::InCohortFairSharing};
      if (!line_of(queue).first_set_aside) line_of(queue).first_set_aside = candidate;
    }
    return std::nullopt;
  }

  std::optional<Victim> second_step(ClusterQueueSnapshot& queue) {
    WorkloadSnapshot* candidate = pop(queue);
    if (!passes(*candidate, FairStrategy::LessThanInitialShare)) return std::nullopt;
    return Victim{.holder = candidate, .reason = PreemptionReason::InCohortFairSharing};
  }

  const PreemptionProblem& problem_;
  ClusterQueueSnapshot& own_;
  Removals removals_;
  bool entitled_;
  bool in_second_phase_ = false;
  std::map<const ClusterQueueSnapshot*, Line> lines_;
};

}  // namespace

Victims find_victims_by_share(const PreemptionProblem& problem, Fleet& fleet,
                              const std::vector<FairStrategy>& strategies) {
  return ShareSearch(problem, fleet).run(strategies);
}

}  // namespace berth::engine
