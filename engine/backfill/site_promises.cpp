#include "engine/backfill/site_promises.h"

#include "engine/model/time_limits.h"
#include "engine/snapshot/what_if.h"

namespace berth::engine {
namespace {

bool draws_on_the_same(const Attempt& attempt, const Assignment& assignment, const WorkloadSnapshot& promised) {
  return attempt.queue.tree == promised.waits_in->tree ||
         (!assignment.gangs.empty() && promised.waits_in->uses_topology());
}

bool outranks(const Attempt& attempt, const WorkloadSnapshot& promised) {
  return &attempt.queue == promised.waits_in ? attempt.queue.waiting.goes_before(attempt.workload, promised)
                                             : attempt.workload.priority > promised.priority;
}

}  // namespace

void SitePromises::renew(std::vector<const WorkloadSnapshot*> promised) {
  std::ranges::sort(promised, QueueOrder());
  if (promised == promised_ && holdings_version_ == snapshot_.holdings_version()) return;
  promised_ = std::move(promised);
  holdings_version_ = snapshot_.holdings_version();
  forecasts_.clear();
  as_holders_.clear();
  ahead_.clear();
}

void SitePromises::add_forecast() {
  const WorkloadSnapshot& waiter = *promised_[forecasts_.size()];
  const std::optional<Forecast>& found = forecasts_.emplace_back(forecaster_.forecast(waiter, ahead_));
  if (!found) return;
  WorkloadSnapshot& holder = as_holders_.emplace_back(waiter);
  holder.holds_in = waiter.waits_in;
  holder.charge = found->quota;
  holder.node_usage = found->nodes;
  holder.reserved_at = Time::max();
  const auto left = time_left(*waiter.workload);
  const bool ends = found->at && left && waiter.waits_in->spec->checks.empty();
  ahead_.emplace_back(ends ? *found->at + *left + waiter.grace_period() : Time::max(), holder);
}

const std::optional<Forecast>& SitePromises::forecast(std::size_t place) {
  while (forecasts_.size() <= place) add_forecast();
  return forecasts_[place];
}

SitePromises::Verdict SitePromises::judge(const Attempt& attempt, Nomination& nomination, Placing placing) {
  const Assignment& assignment = nomination.assignment;
  const NodeUsage first_choice = promised_.size() > 1 ? usage_of(assignment.placements) : NodeUsage();
  Verdict verdict;
  for (std::size_t i = 0; i < promised_.size() && promised_[i] != &attempt.workload && !verdict.delayed; ++i) {
    const WorkloadSnapshot& promised = *promised_[i];
    if (!draws_on_the_same(attempt, assignment, promised)) continue;
    if (outranks(attempt, promised)) {
      verdict.overtakes = true;
      continue;
    }
    WhatIf put_back(snapshot_.fleet());
    put_back.put_back(attempt.workload);
    const std::optional<Forecast>& promise = forecast(i);
    put_back.undo();
    if (!promise) continue;
    if (&attempt.queue != promised.waits_in && promise->borrows && assignment.level == 0) {
      verdict.overtakes = true;
    } else if (!keeps_promise(attempt, *promise, nomination, placing)) {
      verdict.delayed = &promised;
    }
  }
  // Making way for a later promise must not have broken an earlier one.
  const bool has_moved = promised_.size() > 1 && usage_of(assignment.placements) != first_choice;
  return has_moved && !verdict.delayed ? judge(attempt, nomination, Placing::Stays) : verdict;
}

}  // namespace berth::engine
