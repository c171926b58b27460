#include "engine/backfill/forecast.h"

#include "engine/model/time_limits.h"
#include "engine/snapshot/what_if.h"

namespace berth::engine {
namespace {

struct Departure {
  Time at;  ///< Time::max() if it is not known.
  const WorkloadSnapshot* holder;

  [[nodiscard]] auto key() const { return std::tuple(at, holder->reserved_at, holder->workload->id); }
};

/// The latest time at which a holder lets go: its time limit, or its eviction, and then its grace period.
std::optional<Time> latest_end(const WorkloadSnapshot& seen, Time now) {
  const Workload& holder = *seen.workload;
  std::optional<Time> stop = time_limit_reached_at(holder);
  const Condition* evicted = holder.status.conditions.if_true(condition::evicted);
  if (evicted && !find_by(holder.status.options, &Option::destination, true)) keep_earliest(stop, evicted->since);
  return stop ? std::optional(std::max(now, *stop + seen.grace_period())) : std::nullopt;
}

/// Those of its cohort tree, and those of other trees that may be on its nodes.
std::vector<Departure> departures_that_matter(Snapshot& snapshot, const WorkloadSnapshot& waiter, Time now) {
  std::vector<Departure> departures;
  const auto add = [&](const WorkloadSnapshot* holder) {
    if (holder != &waiter)
      departures.push_back({.at = latest_end(*holder, now).value_or(Time::max()), .holder = holder});
  };
  const CohortTree* tree = waiter.waits_in->tree;
  for (const ClusterQueueSnapshot* queue : tree->queues) std::ranges::for_each(queue->holders, add);
  if (waiter.waits_in->uses_topology()) {
    for (const auto& [uid, workload] : snapshot.holders()) {
      const WorkloadSnapshot& holder = snapshot.of(workload->id);
      if (!holder.node_usage.empty() && (!holder.holds_in || holder.holds_in->tree != tree)) add(&holder);
    }
  }
  std::ranges::sort(departures, {}, &Departure::key);
  return departures;
}

bool fits_an_empty_site(Attempt attempt) {
  attempt.site_to_itself = true;
  const std::vector<int> counts = least_counts(attempt);
  return walk_flavors(
             attempt, [&](const Attempt& each) { return assign_flavors(each, counts); }, Mode::Preempt)
      .has_value();
}

}  // namespace

std::vector<int> least_counts(const Attempt& attempt) {
  const Workload& workload = *attempt.workload.workload;
  std::vector<int> counts;
  for (const PodSet& pod_set : workload.pod_sets()) {
    const int step = pod_set.topology.slice_size();
    const int least = attempt.queue.spec->option_policy ? pod_set.count : pod_set.min_count.value_or(pod_set.count);
    counts.push_back(std::min(workload.count(counts.size()), pod_set.count - (pod_set.count - least) / step * step));
  }
  return counts;
}

bool could_fit(Snapshot& snapshot, const WorkloadSnapshot& waiter) {
  return std::ranges::any_of(attempts_of(snapshot, waiter), fits_an_empty_site);
}

std::optional<Forecast> forecast(Snapshot& snapshot, const WorkloadSnapshot& waiter, Time now) {
  const std::vector<Departure> departures = departures_that_matter(snapshot, waiter, now);
  // A bisection for the fewest departures. What has proved too few stays taken out, so each step costs half the last.
  std::optional<Forecast> found;
  WhatIf too_few(snapshot.fleet());
  std::size_t taken_out = 0;
  std::size_t enough = departures.size() + 1;
  for (std::size_t low = 0; low < enough;) {
    const std::size_t count = (low + enough) / 2;
    WhatIf probe(snapshot.fleet());
    for (std::size_t i = taken_out; i < count; ++i) probe.take_out(*departures[i].holder);
    const auto fit = fit_without_preemption(snapshot, waiter);
    probe.undo();
    if (fit) {
      found = {.waiter = &waiter, .nodes = usage_of(fit->placements)};
      enough = count;
    } else {
      while (taken_out < count) too_few.take_out(*departures[taken_out++].holder);
      low = count + 1;
    }
  }
  if (!found) return std::nullopt;

  const Time at = enough == 0 ? now : departures[enough - 1].at;
  if (at != Time::max()) found->at = at;
  while (found->at && enough < departures.size() && departures[enough].at <= at) ++enough;
  for (std::size_t i = 0; i < enough; ++i) found->gone.push_back(departures[i].holder);
  return found;
}

}  // namespace berth::engine
