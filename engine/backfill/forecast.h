#pragma once

// When a waiting workload will fit, going by the time limits of those that hold what it needs.

#include "engine/flavors/flavor_walk.h"

namespace berth::engine {

/// The fewest pods with which it could be admitted, by pod set.
std::vector<int> least_counts(const Attempt& attempt);

/// Whether it would fit if it had the site to itself.
bool could_fit(Snapshot& snapshot, const WorkloadSnapshot& waiter);

struct Forecast {
  const WorkloadSnapshot* waiter = nullptr;
  std::optional<Time> at;                     ///< Nothing if it needs a holder to end that has no known end.
  std::vector<const WorkloadSnapshot*> gone;  ///< The holders that will have ended by then, the earliest first.
  NodeUsage nodes;                            ///< Where it would go.
};

/// The earliest time at which it fits if nothing else is admitted. Holders without a known end are taken to end last,
/// in the order in which they began: a later one must never count as gone, or a stream of them would starve it.
/// Nothing if it does not fit even when all have ended.
std::optional<Forecast> forecast(Snapshot& snapshot, const WorkloadSnapshot& waiter, Time now);

}  // namespace berth::engine
