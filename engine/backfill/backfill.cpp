#include "engine/backfill/backfill.h"

#include <utility>

#include "base/digest.h"
#include "engine/snapshot/what_if.h"

namespace berth::engine {
namespace {

bool gives_promises(const ClusterQueueSnapshot& queue) {
  return queue.spec->strategy == QueueingStrategy::Backfill && queue.active();
}

bool binds_the_site(const ClusterQueueSnapshot& queue) { return queue.spec->promise_scope == PromiseScope::Site; }

void turn_away(Nomination& nomination, Obstacle obstacle) {
  nomination.assignment.mode = Mode::NoFit;
  nomination.assignment.obstacle = obstacle;
  nomination.victims.clear();
}

}  // namespace

Backfill::Backfill(Snapshot& snapshot, Time now)
    : snapshot_(snapshot), forecaster_(snapshot, now), site_(snapshot, forecaster_) {
  renew_site_promises();
}

void Backfill::renew_site_promises() {
  if (std::exchange(holdings_version_, snapshot_.holdings_version()) != snapshot_.holdings_version())
    passed_over_.clear();
  std::vector<const WorkloadSnapshot*> promised;
  for (const ClusterQueueSnapshot* queue : snapshot_.policy().site_promisers()) {
    if (const WorkloadSnapshot* first = promised_in(*queue)) promised.push_back(first);
  }
  const auto before = site_.promised();
  site_.renew(std::move(promised));
  if (site_.promised() != before) passed_over_.clear();
}

/// By a rule that holds for its whole class.
bool Backfill::is_passed_over(const WorkloadSnapshot& waiter) {
  const Policy& policy = snapshot_.policy();
  const ClusterQueueSnapshot& queue = *waiter.waits_in;
  if (policy.objection_to(waiter, true)) return true;
  // A forecast does not see the pods on nodes without a topology, and would promise it the present.
  const bool lacks_open_nodes =
      !queue.all_flavors_have_topology && policy.calendar.closed_to_start(waiter, policy.now()) &&
      !fit_without_preemption(snapshot_, waiter) && fit_without_preemption(snapshot_, waiter, policy.now());
  return lacks_open_nodes || (!binds_the_site(queue) && is_held_back(waiter));
}

bool Backfill::may_have_promise(const WorkloadSnapshot& waiter) {
  const auto [fits, is_new] = memos_[waiter.waits_in].could_fit.try_emplace(waiter.class_id);
  // A wish to upgrade holds up nobody.
  if (is_new) fits->second = !waiter.holds_in && could_fit(snapshot_, waiter);
  if (!fits->second || !snapshot_.policy().is_in_use()) return fits->second;
  const auto [passed_over, is_unknown] = passed_over_.try_emplace({waiter.waits_in, waiter.class_id});
  if (is_unknown) passed_over->second = is_passed_over(waiter);
  return !passed_over->second;
}

WorkloadSnapshot* Backfill::next_promised_in(const ClusterQueueSnapshot& queue) {
  const auto test = [this](const WorkloadSnapshot& waiter) { return may_have_promise(waiter); };
  return gives_promises(queue) ? queue.waiting.first_of_all(test) : nullptr;
}

WorkloadSnapshot* Backfill::promised_in(const ClusterQueueSnapshot& queue) {
  if (binds_the_site(queue)) return next_promised_in(queue);
  const auto test = [this](const WorkloadSnapshot& waiter) { return may_have_promise(waiter); };
  return gives_promises(queue) ? queue.waiting.first_parked(test) : nullptr;
}

const WorkloadSnapshot* Backfill::promised_before(const WorkloadSnapshot& waiter) {
  const WorkloadSnapshot* promised = binds_the_site(*waiter.waits_in) ? nullptr : promised_in(*waiter.waits_in);
  return promised && waiter.waits_in->waiting.goes_before(*promised, waiter) ? promised : nullptr;
}

std::uint64_t Backfill::promises_binding(const ClusterQueueSnapshot& queue) {
  Digest digest;
  if (const WorkloadSnapshot* own = binds_the_site(queue) ? nullptr : next_promised_in(queue))
    digest.word(own->workload->uid).number(static_cast<std::uint64_t>(own->class_id));
  for (const WorkloadSnapshot* each : site_.promised())
    digest.word(each->workload->uid).number(static_cast<std::uint64_t>(each->class_id));
  return digest.value();
}

std::optional<Forecast> Backfill::forecast(const WorkloadSnapshot& waiter) {
  const auto& all = site_.promised();
  const auto place = std::ranges::find(all, &waiter);
  return place == all.end() ? forecaster_.forecast(waiter)
                            : site_.forecast(static_cast<std::size_t>(place - all.begin()));
}

const std::optional<Forecast>& Backfill::forecast_for(const WorkloadSnapshot& promised,
                                                      const WorkloadSnapshot& nominee) {
  Memo& memo = memos_[promised.waits_in];
  if (memo.promised == &promised && memo.holdings_version == snapshot_.holdings_version()) return memo.forecast;
  WhatIf put_back(snapshot_.fleet());
  put_back.put_back(nominee);
  memo.promised = &promised;
  memo.holdings_version = snapshot_.holdings_version();
  return memo.forecast = forecaster_.forecast(promised);
}

SitePromises::Verdict Backfill::vet(const Attempt& attempt, const WorkloadSnapshot* promised, Nomination& nomination) {
  if (!promised && site_.promised().empty()) return {};
  int& refusals = memos_[&attempt.queue].refusals;
  const auto keeps_own = [&](Placing placing) {
    if (!promised || refusals >= most_refusals) return !promised;
    const auto& promise = forecast_for(*promised, attempt.workload);
    return !promise || keeps_promise(attempt, *promise, nomination, placing);
  };

  SitePromises::Verdict verdict;
  const bool may_go_on = keeps_own(Placing::MayChange);
  if (may_go_on) verdict = site_.judge(attempt, nomination, Placing::MayChange);
  if (verdict.delayed) {
    turn_away(nomination, Obstacle::PromisedOnSite);
  } else if (!may_go_on || (!site_.promised().empty() && !keeps_own(Placing::Stays))) {
    ++refusals;
    turn_away(nomination, Obstacle::Promised);
  }
  return verdict;
}

bool Backfill::still_keeps_site_promises(const Attempt& attempt, Nomination& nomination) {
  return !site_.judge(attempt, nomination, Placing::Stays).delayed;
}

bool Backfill::is_held_back(const WorkloadSnapshot& waiter) {
  if (site_.promised().empty()) return false;
  WhatIf without_siblings(snapshot_.fleet());
  without_siblings.take_out(waiter);
  bool fits = false;
  const auto assign = [&](const Attempt& attempt) {
    Nomination nomination = nominate(attempt);
    fits = fits || nomination.viable();
    if (nomination.viable() && site_.judge(attempt, nomination, Placing::MayChange).delayed)
      turn_away(nomination, Obstacle::PromisedOnSite);
    return nomination.assignment;
  };
  const auto may_start = [&](const Attempt& attempt) { return walk_flavors(attempt, assign, Mode::Fit).has_value(); };
  return std::ranges::none_of(attempts_of(snapshot_, waiter), may_start) && fits;
}

}  // namespace berth::engine
