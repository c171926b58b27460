#include "engine/backfill/promise_test.h"

#include "engine/snapshot/what_if.h"

namespace berth::engine {
namespace {

class PromiseTest {
 public:
  PromiseTest(const Attempt& attempt, const Forecast& promise, Nomination& nomination, Time now)
      : attempt_(attempt), fleet_(attempt.snapshot.fleet()), promise_(promise), nomination_(nomination), start_(now) {
    for (const Victim& victim : nomination.victims) {
      start_ = std::max(start_, now + victim.holder->grace_period());
    }
  }

  bool passes(Placing placing) {
    return ends_in_time() || leaves_room() || (placing == Placing::MayChange && place_elsewhere() && leaves_room());
  }

 private:
  [[nodiscard]] bool in_time(Time time) const { return time <= promise_.at.value_or(Time::max()); }

  /// A time limit runs from admission, and nobody knows when checks will pass or a migration will be done.
  [[nodiscard]] bool ends_in_time() const {
    const Workload& workload = *attempt_.workload.workload;
    return workload.spec.time_limit && attempt_.queue.spec->checks.empty() && !workload.holds_quota() &&
           in_time(start_ + *workload.spec.time_limit - workload.status.history.past_execution +
                   attempt_.workload.grace_period());
  }

  [[nodiscard]] bool leaves_room() const {
    WhatIf then(fleet_);
    for (const Departure& each : promise_.ahead) then.put_back(*each.holder);
    for (const Victim& victim : nomination_.victims) {
      if (in_time(start_) && !contains(promise_.gone, victim.holder)) then.take_out(*victim.holder);
    }
    then.use(attempt_.queue, nomination_.assignment.usage, 1);
    then.assign(usage_of(nomination_.assignment.placements), 1);

    // Many holders can end at the same time, and then a few more than it needed before are mostly enough.
    auto rest = std::span(promise_.gone);
    for (std::size_t batch = 2 * promise_.needed + 8;; batch *= 4) {
      const auto next = rest.first(std::min(batch, rest.size()));
      for (const WorkloadSnapshot* holder : next) {
        if (holder != &attempt_.workload) then.take_out(*holder);
      }
      if (fit_without_preemption(attempt_.snapshot, *promise_.waiter, promise_.calendar_time)) return true;
      rest = rest.subspan(next.size());
      if (rest.empty()) return false;
    }
  }

  /// The tightest fit is often the very room that is being collected, while other nodes would do.
  bool place_elsewhere() {
    Assignment& assignment = nomination_.assignment;
    if (assignment.mode != Mode::Fit || assignment.gangs.empty()) return false;
    std::vector<NodeUsage::Item> freed;
    for (const WorkloadSnapshot* holder : promise_.gone)
      if (!find_by(promise_.ahead, &Departure::holder, holder))
        std::ranges::copy(holder->node_usage, std::back_inserter(freed));
    WhatIf kept(fleet_);
    kept.assign(promise_.nodes.beyond(NodeUsage(std::move(freed))), 1);
    auto placements = assignment.gangs.place(Occupancy::AsItIs);
    if (placements) assignment.placements = std::move(*placements);
    return placements.has_value();
  }

  const Attempt& attempt_;
  Fleet& fleet_;
  const Forecast& promise_;
  Nomination& nomination_;
  Time start_;
};

}  // namespace

bool keeps_promise(const Attempt& attempt, const Forecast& promise, Nomination& nomination, Placing placing) {
  const Policy& policy = attempt.snapshot.policy();
  if (policy.is_in_use() && policy.would_shut_out(attempt.workload, nomination.assignment.counts(), *promise.waiter))
    return false;
  return PromiseTest(attempt, promise, nomination, policy.now()).passes(placing);
}

}  // namespace berth::engine
