#pragma once

// The promises that bind every queue, so that a workload which needs most of the site does not wait for ever.

#include <deque>

#include "engine/backfill/promise_test.h"

namespace berth::engine {

/// They are made by priority and then age. Each counts those before it as holders from now until their time limits are
/// spent, and binds none of them, so two never block each other. Each time is worked out when it is first needed.
class SitePromises {
 public:
  SitePromises(Snapshot& snapshot, Forecaster& forecaster) : snapshot_(snapshot), forecaster_(forecaster) {}

  /// Call whenever the holders or those who have the promises may have changed.
  void renew(std::vector<const WorkloadSnapshot*> promised);

  [[nodiscard]] const std::vector<const WorkloadSnapshot*>& promised() const { return promised_; }

  /// By the place in promised().
  const std::optional<Forecast>& forecast(std::size_t place);

  struct Verdict {
    const WorkloadSnapshot* delayed = nullptr;  ///< If so, it must not start.
    bool overtakes = false;                     ///< It has the right to move a promise.
  };

  /// For a viable nomination, under the same conditions as keeps_promise().
  Verdict judge(const Attempt& attempt, Nomination& nomination, Placing placing);

 private:
  void add_forecast();

  Snapshot& snapshot_;
  Forecaster& forecaster_;
  std::uint64_t holdings_version_ = 0;
  std::vector<const WorkloadSnapshot*> promised_;
  std::deque<std::optional<Forecast>> forecasts_;
  std::deque<WorkloadSnapshot> as_holders_;
  std::vector<Departure> ahead_;
};

}  // namespace berth::engine
