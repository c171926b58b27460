#pragma once

// What the two searches for victims share.

#include <vector>

#include "engine/queue/queue_snapshot.h"
#include "engine/topology/gang_plan.h"

namespace berth::engine {

enum class PreemptionReason : std::uint8_t {
  InClusterQueue,
  InCohortReclamation,
  InCohortFairSharing,
  InCohortReclaimWhileBorrowing
};
constexpr auto names_of(PreemptionReason) {
  return named("InClusterQueue", "InCohortReclamation", "InCohortFairSharing", "InCohortReclaimWhileBorrowing");
}

struct Victim {
  WorkloadSnapshot* holder = nullptr;
  PreemptionReason reason = PreemptionReason::InClusterQueue;
};

using Victims = std::vector<Victim>;

/// Room to make for a waiting workload.
struct PreemptionProblem {
  const WorkloadSnapshot& preemptor;
  ClusterQueueSnapshot& queue;
  Usage need;                       ///< Without zeros.
  std::vector<PairId> contested;    ///< Only holders of these may be evicted.
  const GangPlan* gangs = nullptr;  ///< Null if quota alone decides.
  bool earlier_victims_gone = false;
  Time now;  ///< Decides who has had their minimum run.

  /// Whether the policies of the preemptor's queue let it evict this holder.
  [[nodiscard]] bool allows(const WorkloadSnapshot& holder) const;

  /// Whether they let it evict any holder of this queue at all.
  [[nodiscard]] bool reaches(const ClusterQueueSnapshot& other) const;
  [[nodiscard]] bool is_over(const QuotaNode& node) const;
};

/// The holders of a queue, in the order in which they are preempted.
const std::vector<WorkloadSnapshot*>& candidates_of(ClusterQueueSnapshot& queue);

/// Merges lines by always taking the best front. Where `before` is circular, sorting would be left to chance.
std::vector<WorkloadSnapshot*> merge_lines(std::vector<std::vector<WorkloadSnapshot*>> lines, const auto& before) {
  const auto later = [&](const auto& a, const auto& b) { return before(b.back(), a.back()); };
  std::erase_if(lines, [](const auto& line) { return line.empty(); });
  for (auto& line : lines) std::ranges::reverse(line);
  std::ranges::make_heap(lines, later);
  std::vector<WorkloadSnapshot*> merged;
  while (!lines.empty()) {
    std::ranges::pop_heap(lines, later);
    merged.push_back(lines.back().back());
    lines.back().pop_back();
    if (lines.back().empty()) {
      lines.pop_back();
    } else {
      std::ranges::push_heap(lines, later);
    }
  }
  return merged;
}

/// Holders taken out for a trial. They are back when it goes out of scope.
class Removals {
 public:
  enum class Fit : std::uint8_t { Borrowing, WithinNominal };

  Removals(const PreemptionProblem& problem, Fleet& fleet, Fit fit) : problem_(problem), fleet_(fleet), fit_(fit) {}
  Removals(const Removals&) = delete;
  Removals& operator=(const Removals&) = delete;
  ~Removals();

  void remove(Victim victim);
  [[nodiscard]] bool preemptor_fits() const;

  /// Once the preemptor fits: puts back all that it can do without, the latest first, and returns the rest.
  Victims spare_the_unneeded();

 private:
  void count(const Victim& victim, int sign);

  const PreemptionProblem& problem_;
  Fleet& fleet_;
  Fit fit_;
  Victims removed_;
};

}  // namespace berth::engine
