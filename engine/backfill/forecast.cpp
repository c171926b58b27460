#include "engine/backfill/forecast.h"

#include <utility>

#include "engine/model/time_limits.h"
#include "engine/snapshot/what_if.h"

namespace berth::engine {
namespace {

/// Its time limit, its eviction or a reservation of its nodes, and then its grace period.
Time latest_end(const WorkloadSnapshot& seen, const Calendar& calendar, Time now) {
  if (!seen.gone_by) {
    const Workload& holder = *seen.workload;
    std::optional<Time> stop = time_limit_reached_at(holder);
    const Condition* evicted = holder.status.conditions.if_true(condition::evicted);
    if (evicted && !find_by(holder.status.options, &Option::destination, true)) keep_earliest(stop, evicted->since);
    seen.gone_by = stop ? *stop + seen.grace_period() : Time::max();
  }
  const auto booked = seen.leaving ? std::nullopt : calendar.stop_of(seen, now);
  return std::max(now, booked ? std::min(*seen.gone_by, booked->at + seen.grace_period()) : *seen.gone_by);
}

/// Those of the cohort tree do, and those of other trees that may be on its nodes.
bool matters(const WorkloadSnapshot& holder, const CohortTree* tree, bool with_nodes) {
  return (holder.holds_in && holder.holds_in->tree == tree) || (with_nodes && !holder.node_usage.empty());
}

Forecast forecast_of(const WorkloadSnapshot& waiter, const Assignment& fit, Time from) {
  return {.waiter = &waiter,
          .at = from,
          .calendar_time = from,
          .quota = fit.usage,
          .nodes = usage_of(fit.placements),
          .borrows = fit.level > 0};
}

}  // namespace

void Forecaster::catch_up() {
  const auto changed = snapshot_.holdings_changed_since(std::exchange(holdings_version_, snapshot_.holdings_version()));
  if (!changed) return departures_.clear();
  for (auto& [scope, departures] : departures_) {
    for (const WorkloadId id : *changed) {
      std::erase_if(departures, [id](const Departure& each) { return each.id == id; });
      const WorkloadSnapshot& holder = snapshot_.of(id);
      if (!holder.workload->holds_quota() || !matters(holder, scope.first, scope.second)) continue;
      const Departure departure(latest_end(holder, snapshot_.policy().calendar, now_), holder);
      departures.insert(std::upper_bound(departures.begin(), departures.end(), departure), departure);
    }
  }
}

const std::vector<Departure>& Forecaster::departures_for(const ClusterQueueSnapshot& queue) {
  catch_up();
  const auto [place, is_new] = departures_.try_emplace({queue.tree, queue.uses_topology()});
  std::vector<Departure>& departures = place->second;
  if (!is_new) return departures;

  const bool with_nodes = queue.uses_topology();
  const auto add = [&](const WorkloadSnapshot* holder) {
    if (matters(*holder, queue.tree, with_nodes))
      departures.emplace_back(latest_end(*holder, snapshot_.policy().calendar, now_), *holder);
  };
  for (const ClusterQueueSnapshot& each : snapshot_.forest().queues()) {
    if (with_nodes || each.tree == queue.tree) std::ranges::for_each(each.holders, add);
  }
  std::ranges::for_each(snapshot_.holders_without_queue(), add);
  std::sort(departures.begin(), departures.end());
  return departures;
}

/// Looks for the fewest departures, by doubling and then by bisection. What has proved too few stays taken out.
std::optional<Forecast> Forecaster::first_fit(const WorkloadSnapshot& waiter, std::span<const Departure> departures,
                                              Time from) {
  std::optional<Forecast> found;
  WhatIf too_few(snapshot_.fleet());
  std::size_t taken_out = 0;
  std::size_t enough = departures.size() + 1;
  for (std::size_t low = 0; low < enough;) {
    const std::size_t count = found ? (low + enough) / 2 : std::min(2 * low, departures.size());
    WhatIf probe(snapshot_.fleet());
    for (std::size_t i = taken_out; i < count; ++i) probe.take_out(*departures[i].holder);
    const auto fit = fit_without_preemption(snapshot_, waiter, from);
    probe.undo();
    if (fit) {
      found = forecast_of(waiter, *fit, from);
      enough = count;
    } else {
      while (taken_out < count) too_few.take_out(*departures[taken_out++].holder);
      low = count + 1;
    }
  }
  if (!found) return std::nullopt;

  const Time at = enough == 0 ? from : std::max(from, departures[enough - 1].at);
  found->needed = enough;
  found->at = at == Time::max() ? std::nullopt : std::optional(at);
  while (found->at && enough < departures.size() && departures[enough].at <= at) ++enough;
  for (std::size_t i = 0; i < enough; ++i) found->gone.push_back(departures[i].holder);
  return found;
}

std::optional<Forecast> Forecaster::forecast(const WorkloadSnapshot& waiter, std::span<const Departure> ahead) {
  WhatIf with_those_ahead(snapshot_.fleet());
  for (const Departure& each : ahead) with_those_ahead.put_back(*each.holder);
  std::optional<Forecast> best;
  if (const auto fit = fit_without_preemption(snapshot_, waiter, now_)) {
    best = forecast_of(waiter, *fit, now_);
  } else {
    std::vector<Departure> departures = departures_for(*waiter.waits_in);
    if (waiter.holds_in) std::erase_if(departures, [&](const Departure& each) { return each.holder == &waiter; });
    for (const Departure& each : ahead)
      departures.insert(std::upper_bound(departures.begin(), departures.end(), each), each);

    // Each span of time in which the same nodes are open to it is tried by itself.
    for (std::optional<Time> from = now_; from && !(best && best->at);) {
      auto found = first_fit(waiter, departures, *from);
      from = snapshot_.policy().calendar.next_change(waiter, *from);
      if (found && (found->at ? *found->at < from.value_or(Time::max()) : !best)) best = std::move(found);
    }
  }
  if (best) best->ahead = {ahead.begin(), ahead.end()};
  return best;
}

}  // namespace berth::engine
