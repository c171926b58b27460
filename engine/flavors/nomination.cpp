#include "engine/flavors/nomination.h"

#include "engine/model/time_limits.h"
#include "engine/snapshot/what_if.h"

namespace berth::engine {
namespace {

Nomination try_counts(const Attempt& attempt, std::span<const int> counts) {
  if (attempt.asks_policy && attempt.snapshot.policy().objection_to(attempt.workload, counts))
    return {.assignment = {.mode = Mode::NoFit, .obstacle = Obstacle::Objection}};
  Nomination nomination{.assignment = assign_flavors(attempt, counts)};
  const Assignment& assignment = nomination.assignment;
  if (assignment.mode == Mode::Preempt) {
    nomination.victims = attempt.find_victims(assignment.usage, assignment.contested(),
                                              assignment.gangs.empty() ? nullptr : &assignment.gangs);
  }
  return nomination;
}

/// Fitting need not be monotone in the size, so which sizes are probed is part of the rule.
std::optional<Nomination> try_fewer_pods(const Attempt& attempt, std::vector<int> counts) {
  const auto& pod_sets = attempt.workload.workload->pod_sets();
  const auto elastic = std::ranges::find_if(
      pod_sets, [](const PodSet& pod_set) { return pod_set.min_count.value_or(pod_set.count) < pod_set.count; });
  if (elastic == pod_sets.end() || attempt.queue.spec->option_policy) return std::nullopt;

  for (std::size_t i = 0; i < counts.size(); ++i) counts[i] = counts[i] == 0 ? 0 : pod_sets[i].count;
  int& count = counts[static_cast<std::size_t>(elastic - pod_sets.begin())];
  if (count == 0) return std::nullopt;

  const int step = elastic->topology.slice_size();
  std::optional<Nomination> best;
  for (int low = 0, high = (elastic->count - elastic->min_count.value()) / step + 1; low < high;) {
    const int steps = (low + high) / 2;
    count = elastic->count - steps * step;
    if (Nomination probe = try_counts(attempt, counts); probe.viable()) {
      best = std::move(probe);
      high = steps;
    } else {
      low = steps + 1;
    }
  }
  return best;
}

void place_preemptor(Nomination& nomination, Fleet& fleet) {
  WhatIf gone(fleet);
  for (const Victim& victim : nomination.victims) gone.assign(victim.holder->node_usage, -1);
  Assignment& assignment = nomination.assignment;
  assignment.placements =
      assignment.gangs.place(nomination.victims.empty() ? Occupancy::Emptied : Occupancy::AsItIs).value();
}

}  // namespace

Nomination nominate(const Attempt& attempt) {
  std::vector<int> counts = attempt.workload.workload->counts();

  Nomination nomination = try_counts(attempt, counts);
  if (!nomination.viable()) {
    if (auto smaller = try_fewer_pods(attempt, std::move(counts))) nomination = std::move(*smaller);
  }
  if (nomination.assignment.obstacle == Obstacle::Objection)
    nomination = try_counts(attempt, least_counts(*attempt.workload.workload, *attempt.queue.spec));
  if (nomination.assignment.mode == Mode::Preempt && !nomination.assignment.gangs.empty()) {
    place_preemptor(nomination, attempt.snapshot.fleet());
  }
  return nomination;
}

std::optional<Refusal> refusal_of(const WorkloadSnapshot& workload, const ClusterQueueSnapshot& queue,
                                  const Objects& objects) {
  const auto against = [](const CheckState& check) { return check.verdict >= Verdict::Retry; };
  if (std::ranges::any_of(workload.workload->status.checks, against)) return Refusal::CheckNotReset;
  if (!objects.selects(*queue.spec, workload.workload->name.space)) return Refusal::NamespaceNotSelected;
  if (excess_time_limit(queue.spec, *workload.workload)) return Refusal::TimeLimitTooLong;
  if (workload.demand->exceeds_limits) return Refusal::RequestAboveLimit;
  return std::nullopt;
}

bool may_preempt(const Workload& workload, const Option* option) {
  return !workload.has_preempted_too_often() &&
         std::ranges::none_of(workload.status.options,
                              [option](const Option& other) { return other.preempted_at && &other != option; });
}

}  // namespace berth::engine
