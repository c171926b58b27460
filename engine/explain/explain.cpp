#include "engine/explain/explain.h"

#include "engine/backfill/forecast.h"
#include "engine/explain/obstacles.h"
#include "engine/explain/rules.h"
#include "engine/explain/turn.h"
#include "engine/lifecycle/strays.h"
#include "engine/round/cycle.h"

namespace berth::engine {
namespace {

Explanation because(std::string_view reason, std::string summary, std::vector<std::string> details = {}) {
  return {.reason = std::string(reason), .summary = std::move(summary), .details = std::move(details)};
}

/// Without a topology, quota alone admits a gang, and only binding would find that the nodes cannot hold it.
std::optional<std::string> too_big_to_bind(Snapshot& snapshot, const WorkloadSnapshot& waiter) {
  Fleet& fleet = snapshot.fleet();
  for (std::size_t i = 0; i < waiter.demand->pod_sets.size() && !fleet.nodes().empty(); ++i) {
    const int count = waiter.workload->count(i);
    const PodShape& shape = *waiter.demand->pod_sets[i].pod;
    std::int64_t room = 0;
    for (NodeId node = 0; node < fleet.nodes().size() && room < count; ++node) {
      const auto& [name, described] = fleet.nodes()[node];
      if (shape.filter.accepts_node(*name, described->labels, {}))
        room += shape.at_most(fleet.node_room(Occupancy::Emptied).fit(node, shape.request));
    }
    if (room < count)
      return formatted("all nodes together have room for {} of {}, even when empty", room, counted(count, "pod"));
  }
  return std::nullopt;
}

Explanation explain_waiting(State& settled, State& present, const Workload& workload, const NameFilter& names) {
  if (workload.status.history.attempts > present.workload(workload.id).status.history.attempts) {
    Explanation admitted = because("PendingEvaluation", "it fits now, and waits for the next cycle");
    admitted.can_ever_fit = true;
    return admitted;
  }
  if (const Condition* end = workload.status.conditions.if_true(condition::finished)) {
    return because(end->reason, formatted("the next cycle ends it: {}", end->message));
  }
  if (auto hindrance = hindrance_of(settled, workload)) {
    Explanation hindered = because(hindrance->reason, std::move(hindrance->message));
    const NodeReservation* own = lookup(settled.objects().node_reservations, workload.spec.definition->reservation);
    if (own && own->window.from > settled.now()) hindered.earliest_start = SortableTime(own->window.from).text();
    return hindered;
  }
  if (const auto at = workload.status.history.requeue_at; at && *at > settled.now()) {
    Explanation backoff = because("BackingOff", formatted("it is backing off until {}", format_second(*at)));
    const Condition* evicted = workload.status.conditions.if_true(condition::evicted);
    if (evicted) backoff.details.push_back(evicted->message);
    return backoff;
  }
  WorkloadSnapshot& waiter = settled.snapshot().of(workload.id);
  if (waiter.waits_in) return explain_turn(settled, present, waiter, names);
  if (awaits_stray(workload))
    return because(reasons::on_hold, workload.status.conditions.find(condition::quota_reserved)->message);
  if (workload.has_options()) return because("NoPendingOption", "none of its options is pending");
  return because("NotQueued", "a condition that it was imported with keeps it out of its queue");
}

Explanation explain_holding(const Workload& workload, const Objects& objects) {
  const WorkloadStatus& status = workload.status;
  const std::string_view reason = workload.reason();
  if (workload.only_awaits_hooks())
    return because(reason, "its pods have ended, and it keeps their room until the site's AfterPod hooks have run");
  if (workload.leaving()) {
    const std::string& cause =
        status.run.ending ? status.run.ending->message : status.conditions.find(condition::evicted)->message;
    return because(reason,
                   formatted("it keeps its quota until its pods have stopped{}{}", cause.empty() ? "" : "; ", cause));
  }
  if (const Condition* unbound = status.conditions.if_false(condition::pods_bound)) {
    return because(reason, unbound->message);
  }
  if (status.run.last_failure && find_by(status.run.pods, &Pod::state, PodState::Failed)) {
    return because(reason, "it is running, and a pod has failed", {status.run.last_failure->message});
  }
  if (workload.state() == WorkloadState::Running) return because(reason, "it is running");
  if (objects.has_hook(Hook::When::BeforePod) && find_by(status.run.pods, &Pod::state, PodState::Starting))
    return because(reason, "it is admitted, and starts when the site's BeforePod hooks have run");
  if (workload.admitted()) return because(reason, "it is admitted, and waits to be started");
  Explanation checks = because(reason, "it holds quota, and waits for its admission checks");
  for (const CheckState& check : status.checks) {
    checks.details.push_back(formatted("check {} is {}{}{}", check.name, name_of(check.verdict),
                                       check.message.empty() ? "" : ": ", check.message));
  }
  return checks;
}

void explain_options(Snapshot& snapshot, const Workload& workload, const NameFilter& names, Explanation& into) {
  for (const Option& option : workload.status.options) {
    const bool is_delayed = option.state == OptionState::Scheduled && option.activates_at;
    into.details.push_back(formatted("option {} is {}{}{}{}", option.name, name_of(option.state),
                                     is_delayed ? formatted(" for {}", format_second(*option.activates_at)) : "",
                                     option.reason.empty() ? "" : ": ", option.reason));
    for (const CheckState& check : option.checks) {
      if (!check.message.empty())
        into.details.push_back(
            formatted("option {}, check {} is {}: {}", option.name, check.name, name_of(check.verdict), check.message));
    }
  }
  if (const WorkloadSnapshot& holder = snapshot.of(workload.id); holder.holds_in && holder.waits_in) {
    explain_attempts(snapshot, holder, names, into);
  }
  if (std::ranges::any_of(workload.pod_sets(), [](const PodSet& each) { return each.min_count.has_value(); })) {
    into.details.emplace_back("minCount is ignored, because its ClusterQueue has a concurrentAdmissionPolicy");
  }
}

}  // namespace

Explanation explain(State& state, const Workload& workload, const NameFilter& names) {
  std::optional<State> rehearsal;
  if (!workload.holds_quota() && !is_at_rest(state)) run_cycle(rehearsal.emplace(state.site(), state.now()), {});
  State& settled = rehearsal ? *rehearsal : state;
  Explanation result = workload.holds_quota() ? explain_holding(workload, state.objects())
                                              : explain_waiting(settled, state, settled.workload(workload.id), names);
  result.state = name_of(workload.state());
  const AdminSetting* hold = find_by(workload.status.admin.settings, &AdminSetting::field, AdminSetting::Field::Hold);
  if (hold && hold->by != workload.submitted_by)
    result.details.push_back(formatted("{} has held it, and only an admin can release it", hold->by));
  if (const Condition* evicted = workload.status.conditions.if_true(condition::evicted);
      evicted && workload.state() == WorkloadState::Held && evicted->reason.starts_with(eviction::deactivated_by_berth))
    result.details.push_back(evicted->message);
  if (const Condition* evicted = workload.status.conditions.if_true(condition::evicted);
      evicted && workload.state() == WorkloadState::Pending &&
      (evicted->reason == eviction::admission_check || evicted->reason == eviction::hook_failed) &&
      !contains(result.details, evicted->message))
    result.details.push_back(evicted->message);
  if (workload.has_options()) explain_options(state.snapshot(), workload, names, result);
  return result;
}

std::optional<std::string> why_it_never_fits(State& state, const Workload& workload, const NameFilter& names) {
  WorkloadSnapshot& waiter = state.snapshot().of(workload.id);
  ClusterQueueSnapshot* queue = state.snapshot().queue_of(workload);
  if (!queue || !queue->active()) return std::nullopt;
  if (auto excess = exceeds_user_limit_alone(state.snapshot(), waiter, *queue)) return excess;
  Attempt attempt{.snapshot = state.snapshot(), .workload = waiter, .queue = *queue};
  attempt.site_to_itself = true;
  attempt.starts_at = Time::max();

  Explanation found;
  const Assignment assignment = explain_obstacles(attempt, least_counts(workload, *queue->spec), names, found);
  if (assignment.mode == Mode::NoFit) {
    if (const std::string& own = workload.spec.definition->reservation;
        !own.empty() && assignment.obstacle == Obstacle::NodesTooSmall)
      found.details.push_back(formatted("the nodes of NodeReservation {} are too few or too small", own));
    return found.details.empty() ? hindrance_for(Obstacle::NoMatchingFlavor).message : join(found.details, "; ");
  }
  return assignment.gangs.empty() ? too_big_to_bind(state.snapshot(), waiter) : std::nullopt;
}

}  // namespace berth::engine
