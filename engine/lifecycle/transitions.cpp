#include "engine/lifecycle/transitions.h"

#include <utility>

#include "base/signals.h"
#include "engine/lifecycle/options.h"
#include "engine/lifecycle/usage_history.h"
#include "engine/model/checks.h"

namespace berth::engine {
namespace {

Event::Detail describe(const Admission& admission) {
  Event::Detail detail{{"clusterQueue", admission.cluster_queue}, {"attempt", cat(admission.attempt)}};
  if (!admission.option.empty()) detail.emplace_back("option", admission.option);
  return detail;
}

void count_eviction(WorkloadStatus& status, const Eviction& eviction) {
  auto entry = std::ranges::find_if(status.history.evictions, [&](const EvictionCount& each) {
    return each.reason == eviction.reason && each.cause == eviction.cause;
  });
  if (entry == status.history.evictions.end()) {
    entry = status.history.evictions.insert(
        entry, {.reason = std::string(eviction.reason), .cause = std::string(eviction.cause)});
  }
  ++entry->count;
}

std::string condition_reason(const Eviction& eviction) {
  const bool by_berth = eviction.reason == eviction::deactivated && !eviction.cause.empty();
  return by_berth ? cat(eviction::deactivated_by_berth, eviction.cause) : std::string(eviction.reason);
}

bool requeues_at_once(std::string_view reason) {
  using namespace eviction;
  return contains(std::array{preempted, node_failures, flavor_migration, topology_changed, pods_lost, pods_stopped,
                             machine_shutdown, requeued, nodes_reserved, hook_failed},
                  reason);
}

void forget_run(WorkloadStatus& status, Time now) {
  status.run.port = 0;
  status.run.warned = status.run.has_had_its_time = false;
  status.run.clock_delay = status.run.restarted_after = {};
  status.run.tolerated_until.clear();
  for (TaskProgress& progress : status.run.progress) progress.began_after.reset();
  status.run.runner = Runner::Nobody;
  status.run.pods.clear();
  status.run.unhealthy_nodes.clear();
  if (status.conditions.find(condition::pods_ready))
    status.conditions.set_false(condition::pods_ready, "WaitForStart", now);
  status.conditions.erase(condition::pods_bound);
}

}  // namespace

void reserve(State& state, Workload& workload, Admission admission) {
  WorkloadStatus& status = workload.status;
  const Time now = state.now();
  admission.attempt = ++status.history.attempts;
  admission.held_from = now;
  const AdmissionPtr held = std::make_shared<Admission>(std::move(admission));
  const auto applying = checks_that_apply(state.objects().cluster_queues.at(held->cluster_queue), held.get());

  if (!status.admission) {
    status.conditions.set_true(condition::quota_reserved, "QuotaReserved", now);
    status.conditions.withdraw(condition::evicted, "QuotaReserved", now);
    status.conditions.withdraw(condition::preempted, "QuotaReserved", now);
    add_penalty(state, workload);
  }
  if (Option* option = find_by(status.options, &Option::name, held->option)) {
    option->admission = held;
    option->state = OptionState::QuotaReserved;
    option->reason.clear();
    option->checks = restricted_to(option->checks, applying, now);
    state.record(workload, EventAction::Reserved, "", describe(*held));
    return choose_option(state, workload);
  }

  status.admission = held;
  const bool none_outstanding = all_ready(status.checks);
  status.checks = restricted_to(status.checks, applying, now);
  if (none_outstanding && all_ready(status.checks)) return admit(state, workload);
  status.conditions.set_false(condition::admitted, "UnsatisfiedAdmissionChecks", now);
  state.record(workload, EventAction::Reserved, "", describe(*held));
}

void admit(State& state, Workload& workload) {
  WorkloadStatus& status = workload.status;
  status.conditions.set_true(condition::admitted, "Admitted", state.now());
  if (!status.history.first_admitted_at) status.history.first_admitted_at = state.now();
  absorb_penalty(state, workload);
  state.record(workload, EventAction::Admitted, "", describe(*status.admission));
}

void evict(State& state, Workload& workload, Eviction eviction) {
  WorkloadStatus& status = workload.status;
  evict_options(workload, eviction.reason == eviction::flavor_migration, state.now());
  if (workload.leaving()) return;
  const std::string reason = condition_reason(eviction);
  status.conditions.set_true(condition::evicted, reason, state.now(), eviction.message);
  reset(status.checks, state.now());
  status.run.unhealthy_nodes.clear();
  count_eviction(status, eviction);
  eviction.detail.emplace_back("cause", eviction.cause);
  eviction.detail.emplace_back("message", std::move(eviction.message));
  state.record(workload, EventAction::Evicted, reason, std::move(eviction.detail));
}

void unreserve(Workload& workload, Time now) {
  WorkloadStatus& status = workload.status;
  status.admission.reset();
  status.conditions.set_false(condition::quota_reserved, "PendingEvaluation", now);
  status.conditions.set_false(condition::admitted, "NoReservation", now);
  if (!workload.spec.active) status.turn.penalty.clear();
}

void release(State& state, Workload& workload) {
  WorkloadStatus& status = workload.status;
  const Time now = state.now();
  const std::string reason = status.conditions.find(condition::evicted)->reason;
  // What a hook has kept from running has used none of its time.
  if (const Condition* admitted = status.conditions.if_true(condition::admitted);
      admitted && reason != eviction::hook_failed) {
    status.history.past_execution +=
        std::chrono::floor<Seconds>(std::max(state.idle_since(workload) - admitted->since, Duration(0)));
  }
  state.record(workload, EventAction::Released, reason, describe(*status.admission));
  forget_run(status, now);
  if (!workload.spec.definition->run.keeps_progress()) status.run.progress.clear();
  if (std::exchange(status.run.starts_over, false) || workload.spec.definition->run.starts_afresh) {
    status.history.past_execution = Seconds(0);
    status.run.progress.clear();
    status.reclaimable.clear();
  }
  if (complete_migration(state, workload)) return;

  unreserve(workload, now);
  status.conditions.set({.type = std::string(condition::requeued),
                         .status = requeues_at_once(reason) ? Truth::True : Truth::False,
                         .reason = reason,
                         .message = "",
                         .since = now});
  restart_options(workload, now);
}

void deactivate(State& state, Workload& workload, std::string_view cause, std::string message) {
  WorkloadStatus& status = workload.status;
  Eviction eviction{.reason = eviction::deactivated,
                    .message = cause.empty() ? "the workload was held" : std::move(message),
                    .cause = cause};
  workload.spec.active = false;
  status.history.requeue_count = 0;
  status.history.requeue_at.reset();
  if (status.admission) return evict(state, workload, std::move(eviction));

  status.turn.penalty.clear();
  reset(status.checks, state.now());
  const std::string reason = condition_reason(eviction);
  if (!workload.evicted() || !cause.empty()) {
    // Anew, since retention counts from this moment.
    status.conditions.erase(condition::evicted);
    status.conditions.set_true(condition::evicted, reason, state.now(), eviction.message);
  }
  status.conditions.set_false(condition::requeued, reason, state.now());
  state.record(workload, EventAction::Held, reason, {{"message", std::move(eviction.message)}});
}

void conclude(State& state, Workload& workload, Ending ending) {
  if (workload.status.run.ending) return;
  if (workload.may_have_processes() && !workload.only_awaits_hooks())
    state.record(workload, EventAction::Stopping, ending.reason, {{"message", ending.message}});
  workload.status.run.ending = std::move(ending);
}

void conclude(State& state, Workload& workload, WorkloadState outcome, std::string message) {
  conclude(state, workload, {.reason = std::string(name_of(outcome)), .message = std::move(message)});
}

void finish(State& state, Workload& workload) {
  WorkloadStatus& status = workload.status;
  const Ending ending = std::exchange(status.run.ending, std::nullopt).value();
  status.conditions.set_true(condition::finished, ending.reason, state.idle_since(workload), ending.message);
  status.run.runner = Runner::Nobody;
  status.run.pods.clear();
  status.turn.penalty.clear();
  status.run.progress.clear();
  status.ties = {};
  status.run.port = 0;
  status.run.warned = status.run.starts_over = status.run.has_had_its_time = false;
  status.run.clock_delay = status.run.restarted_after = {};
  status.run.tolerated_until.clear();
  status.admin.settings.clear();
  status.turn.preemptions = 0;
  // A pod that failed and was tried again does not give the status of a job that was stopped later.
  if (std::exchange(status.run.last_failure, std::nullopt) && workload.state() != WorkloadState::Failed &&
      status.run.exit_code != 0) {
    status.run.exit_code.reset();
  }
  status.run.unhealthy_nodes.clear();
  status.conditions.erase(condition::pods_bound);
  close_options(workload);
  state.record(workload, EventAction::Finished, ending.reason, {{"message", ending.message}});
  const std::string deleter = std::exchange(status.admin.deleted_by, "");
  if (workload.deletion_requested_at)
    state.record_for(deleter.empty() ? state.actor() : deleter, workload, EventAction::Deleted);
}

void record_signal(State& state, const Workload& workload, const Signal& signal, std::string_view reason) {
  Event::Detail detail{{"signal", signal_name(signal.number)}};
  if (signal.target != Control::Target::Command) detail.emplace_back("to", name_of(signal.target));
  if (signal.step_group) detail.emplace_back("stepGroup", cat(*signal.step_group));
  state.record(workload, EventAction::Signalled, reason, std::move(detail));
}

std::string note_on_success(const Workload& workload) {
  const Condition* evicted = workload.status.conditions.if_true(condition::evicted);
  if (!evicted) return "";
  return formatted(
      "it exited with 0 while being stopped, so its work may not be done; with --requeue it would have run again. It "
      "was evicted: {}",
      evicted->message);
}

}  // namespace berth::engine
