#pragma once

// Lets small jobs pass a large one without delaying it.

#include "engine/backfill/site_promises.h"

namespace berth::engine {

/// A Backfill queue takes its heads in order and parks those that fail, as a BestEffortFIFO one does. But the first
/// that is parked and could fit has a promise: nothing behind it may start that would delay it. If the promise binds
/// the whole site, it holds from before the workload's turn, since the other queues do not wait for that.
///
/// A promise is worked out from the snapshot whenever it is needed, so there is nothing to store. An instance only
/// saves work, and lasts for one cycle.
class Backfill {
 public:
  /// Once so many of one queue have been turned away in a cycle, the rest are parked without a look.
  static constexpr int most_refusals = 1000;

  Backfill(Snapshot& snapshot, Time now);

  /// Call after any change of the snapshot.
  void renew_site_promises();

  /// Null under any other strategy. Rules about its user are not asked.
  WorkloadSnapshot* promised_in(const ClusterQueueSnapshot& queue);

  /// The one that has the promise, or will have it after its turn unless it is admitted then.
  WorkloadSnapshot* next_promised_in(const ClusterQueueSnapshot& queue);

  /// The one of promised_in(), but only if this one waits behind it, and the promise binds no other queue.
  const WorkloadSnapshot* promised_before(const WorkloadSnapshot& waiter);

  /// Changes with the workloads whose promises bind this queue, and not with the parking of classes.
  std::uint64_t promises_binding(const ClusterQueueSnapshot& queue);

  /// Its promise if it has one, and otherwise as if nothing else were admitted.
  std::optional<Forecast> forecast(const WorkloadSnapshot& waiter);

  /// Moves a viable nomination to other nodes, or turns it into a failure, if it would delay a promised workload.
  /// `promised` is that of promised_before(). The snapshot must be as it is between rounds, but for what the nominee
  /// itself holds, which must be taken out.
  SitePromises::Verdict vet(const Attempt& attempt, const WorkloadSnapshot* promised, Nomination& nomination);

  /// For one that has been vetted: whether it keeps the site's promises beside what a round has booked since.
  bool still_keeps_site_promises(const Attempt& attempt, Nomination& nomination);

  /// Whether it fits, and only a promise that binds the site keeps it from starting.
  bool is_held_back(const WorkloadSnapshot& waiter);

 private:
  struct Memo {
    std::map<ClassId, bool> could_fit;
    const WorkloadSnapshot* promised = nullptr;
    std::uint64_t holdings_version = 0;
    std::optional<Forecast> forecast;
    int refusals = 0;
  };

  bool may_have_promise(const WorkloadSnapshot& waiter);
  bool is_passed_over(const WorkloadSnapshot& waiter);
  const std::optional<Forecast>& forecast_for(const WorkloadSnapshot& promised, const WorkloadSnapshot& nominee);

  Snapshot& snapshot_;
  Forecaster forecaster_;
  SitePromises site_;
  std::map<const ClusterQueueSnapshot*, Memo> memos_;

  /// For as long as the holders and the site's promises stay the same.
  std::map<std::pair<const ClusterQueueSnapshot*, ClassId>, bool> passed_over_;
  std::uint64_t holdings_version_ = 0;
};

}  // namespace berth::engine
