#pragma once

// Lets small jobs pass a large one without delaying it.

#include "engine/backfill/forecast.h"

namespace berth::engine {

/// A Backfill queue takes its heads in order and parks those that fail, as a BestEffortFIFO one does. But the first
/// that is parked and could fit has a promise: nothing behind it may start that would delay it.
///
/// The promise is worked out from the snapshot whenever it is needed, so there is nothing to store. An instance only
/// saves work, and lasts for one cycle.
class Backfill {
 public:
  /// Once so many of one queue have been turned away in a cycle, the rest are parked without a look.
  static constexpr int most_refusals = 1000;

  Backfill(Snapshot& snapshot, Time now) : snapshot_(snapshot), now_(now) {}

  /// Null under any other strategy.
  const WorkloadSnapshot* promised_in(const ClusterQueueSnapshot& queue);

  /// The same, but only if this one waits behind it.
  const WorkloadSnapshot* promised_before(const WorkloadSnapshot& waiter);

  /// Moves a viable nomination to other nodes, or turns it into a failure, if it would delay the promised workload.
  /// The snapshot must be as it is between rounds, but for what the nominee itself holds, which must be taken out.
  void vet(const Attempt& attempt, const WorkloadSnapshot& promised, Nomination& nomination);

 private:
  struct Memo {
    std::map<ClassId, bool> could_fit;
    const WorkloadSnapshot* promised = nullptr;
    std::uint64_t holdings_version = 0;
    std::optional<Forecast> forecast;
    int refusals = 0;
  };

  const std::optional<Forecast>& forecast_for(const WorkloadSnapshot& promised, const WorkloadSnapshot& nominee);

  Snapshot& snapshot_;
  Time now_;
  std::map<const ClusterQueueSnapshot*, Memo> memos_;
};

}  // namespace berth::engine
