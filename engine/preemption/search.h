#pragma once

// Whom to evict, so that a workload fits.

#include "engine/preemption/problem.h"

namespace berth::engine {

// Both searches are greedy, leave the snapshot as they found it, and return nothing if no eviction would do.

/// Takes back what other queues borrowed, then turns to the preemptor's own queue.
Victims find_victims_by_priority(const PreemptionProblem& problem, Fleet& fleet);

/// Takes from whoever has the largest share, for as long as that leaves the shares fairer.
Victims find_victims_by_share(const PreemptionProblem& problem, Fleet& fleet,
                              const std::vector<FairStrategy>& strategies);

inline Victims find_victims(const PreemptionProblem& problem, Fleet& fleet, const Configuration& configuration) {
  if (problem.queue.spec->preemption.never()) return {};
  return configuration.fair_sharing() ? find_victims_by_share(problem, fleet, configuration.fair_strategies)
                                      : find_victims_by_priority(problem, fleet);
}

}  // namespace berth::engine
