#include "engine/backfill/backfill.h"

#include "engine/snapshot/what_if.h"

namespace berth::engine {
namespace {

/// Whether one nomination keeps one promise.
class PromiseTest {
 public:
  PromiseTest(const Attempt& attempt, const Forecast& promise, Nomination& nomination, Time now)
      : attempt_(attempt), fleet_(attempt.snapshot.fleet()), promise_(promise), nomination_(nomination), start_(now) {
    for (const Victim& victim : nomination.victims) {
      start_ = std::max(start_, now + victim.holder->grace_period());
    }
  }

  bool passes() { return ends_in_time() || leaves_room() || (place_elsewhere() && leaves_room()); }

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
    for (const WorkloadSnapshot* holder : promise_.gone) {
      if (holder != &attempt_.workload) then.take_out(*holder);
    }
    for (const Victim& victim : nomination_.victims) {
      if (in_time(start_) && !contains(promise_.gone, victim.holder)) then.take_out(*victim.holder);
    }
    then.use(attempt_.queue, nomination_.assignment.usage, 1);
    then.assign(usage_of(nomination_.assignment.placements), 1);
    return fit_without_preemption(attempt_.snapshot, *promise_.waiter).has_value();
  }

  /// The tightest fit is often the very room that is being collected, while other nodes would do.
  bool place_elsewhere() {
    Assignment& assignment = nomination_.assignment;
    if (assignment.mode != Mode::Fit || assignment.gangs.empty()) return false;
    std::vector<NodeUsage::Item> freed;
    for (const WorkloadSnapshot* holder : promise_.gone)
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

const WorkloadSnapshot* Backfill::promised_in(const ClusterQueueSnapshot& queue) {
  if (queue.spec->strategy != QueueingStrategy::Backfill || !queue.active()) return nullptr;
  auto& known = memos_[&queue].could_fit;
  return queue.waiting.first_parked([&](const WorkloadSnapshot& waiter) {
    const auto [verdict, is_new] = known.try_emplace(waiter.class_id);
    // A wish to upgrade holds up nobody.
    if (is_new) verdict->second = !waiter.holds_in && could_fit(snapshot_, waiter);
    return verdict->second;
  });
}

const WorkloadSnapshot* Backfill::promised_before(const WorkloadSnapshot& waiter) {
  const WorkloadSnapshot* promised = promised_in(*waiter.waits_in);
  return promised && waiter.waits_in->waiting.goes_before(*promised, waiter) ? promised : nullptr;
}

const std::optional<Forecast>& Backfill::forecast_for(const WorkloadSnapshot& promised,
                                                      const WorkloadSnapshot& nominee) {
  Memo& memo = memos_[promised.waits_in];
  if (memo.promised == &promised && memo.holdings_version == snapshot_.holdings_version()) return memo.forecast;
  WhatIf put_back(snapshot_.fleet());
  put_back.use(*promised.waits_in, nominee.charge, 1);
  put_back.assign(nominee.node_usage, 1);
  memo.promised = &promised;
  memo.holdings_version = snapshot_.holdings_version();
  return memo.forecast = forecast(snapshot_, promised, now_);
}

void Backfill::vet(const Attempt& attempt, const WorkloadSnapshot& promised, Nomination& nomination) {
  int& refusals = memos_[&attempt.queue].refusals;
  if (refusals < most_refusals) {
    const auto& promise = forecast_for(promised, attempt.workload);
    if (!promise || PromiseTest(attempt, *promise, nomination, now_).passes()) return;
    ++refusals;
  }
  nomination.assignment.mode = Mode::NoFit;
  nomination.assignment.obstacle = Obstacle::Promised;
  nomination.victims.clear();
}

}  // namespace berth::engine
