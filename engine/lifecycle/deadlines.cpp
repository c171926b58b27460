#include "engine/lifecycle/deadlines.h"

#include "engine/lifecycle/transitions.h"
#include "engine/model/time_limits.h"

namespace berth::engine {
namespace {

/// Empty while the cause of the eviction lasts.
std::string_view requeue_reason(State& state, const Workload& workload, std::string_view evicted_for) {
  if (evicted_for.starts_with(eviction::deactivated)) return "Reactivated";
  if (evicted_for == eviction::local_queue_stopped) {
    const LocalQueueSnapshot* queue = state.snapshot().of(workload.id).local_queue;
    return queue && queue->spec->stop_policy != StopPolicy::None ? "" : "LocalQueueRestarted";
  }
  if (evicted_for == eviction::cluster_queue_stopped) {
    const ClusterQueueSnapshot* queue = state.snapshot().queue_of(workload);
    return queue && queue->spec->stop_policy != StopPolicy::None ? "" : "ClusterQueueRestarted";
  }
  return "BackoffFinished";
}

Seconds backoff(const WaitForPodsReady& rules, int count) {
  if (count == 1) return rules.backoff_base;
  // Even without a cap the delay has to stop somewhere short of overflow.
  const Seconds cap = rules.backoff_max > Seconds(0) ? rules.backoff_max : Seconds(std::chrono::years(100));
  return std::min(rules.backoff_base * (std::int64_t{1} << std::min(count - 1, 31)), cap);
}

}  // namespace

bool end_backoff(State& state, const Workload& workload, Timer& timer) {
  const WorkloadStatus& status = workload.status;
  if (!workload.spec.active || (status.history.requeue_at && !timer.reached(*status.history.requeue_at))) return false;
  const Condition* waiting = status.conditions.if_false(condition::requeued);
  const std::string_view reason = waiting ? requeue_reason(state, workload, waiting->reason) : "";
  if (!status.history.requeue_at && reason.empty()) return false;
  state.edit(workload, [&](Workload& edited) {
    edited.status.history.requeue_at.reset();
    if (reason.empty()) return;
    edited.status.conditions.set_true(condition::requeued, reason, state.now());
    state.record(edited, EventAction::Requeued, reason);
  });
  return true;
}

bool discount_outage(State& state, const Workload& workload) {
  // A running server hears of an end far sooner.
  constexpr Seconds shortest_outage(2);
  const Duration outage = state.now() - state.idle_since(workload);
  if (outage < shortest_outage) return false;
  state.agenda().just_reported.erase(workload.id);
  state.edit(workload, [&](Workload& edited) { delay_clock(edited, outage); });
  return true;
}

bool enforce_readiness(State& state, const Workload& workload, Timer& timer) {
  const auto& rules = state.objects().configuration.wait_for_pods_ready;
  if (!rules || workload.pods_ready()) return false;
  const Conditions& conditions = workload.status.conditions;
  const Condition* ready = conditions.find(condition::pods_ready);
  const bool recovering = ready && ready->reason == reasons::wait_for_recovery;
  if (recovering && rules->recovery_timeout == Duration(0)) return false;
  if (!timer.reached(recovering ? ready->since + rules->recovery_timeout
                                : conditions.find(condition::admitted)->since + rules->timeout)) {
    return false;
  }
  state.edit(workload, [&](Workload& edited) {
    const int count = edited.status.history.requeue_count + 1;
    if (rules->backoff_limit && count > *rules->backoff_limit) {
      return deactivate(state, edited, "RequeuingLimitExceeded", "its pods were not ready in time too often");
    }
    edited.status.history.requeue_count = count;
    edited.status.history.requeue_at = state.now() + backoff(*rules, count);
    evict(state, edited,
          {.reason = eviction::pods_ready_timeout,
           .message = "its pods were not ready in time",
           .cause = recovering ? reasons::wait_for_recovery : "WaitForStart"});
  });
  return true;
}

void end_for_time(State& state, Workload& workload, std::string message) {
  if (message.empty())
    message = formatted("it reached its time limit of {}s", workload.spec.time_limit.value().count());
  if (workload.spec.definition->run.origin == Origin::Command) {
    return conclude(state, workload, WorkloadState::TimedOut, std::move(message));
  }
  workload.status.history.past_execution = Seconds(0);
  deactivate(state, workload, "MaximumExecutionTimeExceeded", std::move(message));
}

bool enforce_time_limit(State& state, const Workload& workload, Timer& timer) {
  const auto limit = time_limit_reached_at(workload);
  if (!limit || !timer.reached(*limit)) return false;
  state.edit(workload, [&](Workload& edited) { end_for_time(state, edited); });
  return true;
}

bool enforce_retention(State& state, const Workload& workload, Timer& timer) {
  const auto& retention = state.objects().configuration.retain_deactivated;
  const Condition* evicted = workload.status.conditions.if_true(condition::evicted);
  if (!retention || workload.spec.active || !evicted || !evicted->reason.starts_with(eviction::deactivated_by_berth) ||
      !timer.reached(evicted->since + *retention)) {
    return false;
  }
  state.edit(workload, [&](Workload& edited) {
    edited.deletion_requested_at = state.now();
    conclude(state, edited, WorkloadState::Cancelled, "it stayed deactivated past its retention");
  });
  return true;
}

bool await_beginning(State& state, const Workload& workload, Timer& timer) {
  const auto& not_before = workload.spec.definition->run.not_before;
  const bool too_early = not_before && !timer.reached(*not_before);
  if (too_early == workload.status.ties.too_early) return false;
  state.edit(workload, [&](Workload& edited) { edited.status.ties.too_early = too_early; });
  return true;
}

bool warn_of_time_limit(State& state, const Workload& workload, Timer& timer) {
  const auto& warning = workload.spec.definition->run.warning;
  const auto limit =
      warning && !workload.status.run.warned && workload.pods_ready() ? time_limit_reached_at(workload) : std::nullopt;
  if (!limit) return false;
  const Duration allowed = *limit - workload.status.conditions.find(condition::admitted)->since;
  if (!timer.reached(*limit - (warning->lead < allowed ? warning->lead : allowed / 2))) return false;
  state.amend(workload).run.warned = true;
  record_signal(
      state, workload,
      {.number = warning->signal, .target = warning->goes_to_steps ? Control::Target::Steps : Control::Target::Command},
      "TimeLimit");
  return true;
}

}  // namespace berth::engine
