#pragma once

// Chooses flavors for a whole workload.

#include <span>
#include <vector>

#include "engine/flavors/assignment.h"
#include "engine/flavors/flavor_filter.h"
#include "engine/preemption/problem.h"
#include "engine/snapshot/snapshot.h"

namespace berth::engine {

/// What a scan saw of one flavor, for explanations.
struct FlavorNote {
  struct Shortage {
    PairId pair = 0;
    Amount wanted = 0;
  };

  const Offer* offer = nullptr;
  std::optional<Mismatch> mismatch;
  std::vector<Shortage> shortages;
};

/// One try at admitting a waiting workload.
struct Attempt {
  Snapshot& snapshot;
  const WorkloadSnapshot& workload;
  ClusterQueueSnapshot& queue;
  const Option* option = nullptr;
  std::span<const Bookmark> bookmarks;
  const Assignment* pinned = nullptr;  ///< Only its flavors may be chosen.
  bool may_preempt = true;
  bool earlier_victims_gone = false;
  bool site_to_itself = false;  ///< All quota up to the ceiling counts as free.
  std::vector<FlavorNote>* notes = nullptr;
  bool asks_policy = false;  ///< Only sizes that limits and budgets allow are tried.

  // For questions about later on.
  std::optional<Time> starts_at;    ///< Decides which nodes are set aside. At Time::max(), none are for others.
  std::optional<Time> preempts_at;  ///< Decides who has had their minimum run.

  /// Null if it may use all.
  [[nodiscard]] const ClosedNodes* closed_nodes() const {
    return snapshot.policy().calendar.closed_to_start(workload, starts_at.value_or(snapshot.policy().now()));
  }

  [[nodiscard]] Victims find_victims(const Usage& usage, std::vector<PairId> contested, const GangPlan* gangs) const;
};

/// Gives each pod set, at these counts, a flavor for each resource, and a placement if it fits as things are.
/// Leaves the snapshot as it was.
Assignment assign_flavors(const Attempt& attempt, std::span<const int> counts);

}  // namespace berth::engine
