#include "engine/commands/commands.h"

#include <berth/error.h>
#include <utility>

#include "engine/lifecycle/options.h"
#include "engine/lifecycle/pods.h"
#include "engine/lifecycle/requeuing.h"
#include "engine/lifecycle/settle.h"
#include "engine/lifecycle/site_rules.h"
#include "engine/lifecycle/transitions.h"
#include "engine/model/time_limits.h"

namespace berth::engine {
namespace {

void edit_and_settle(State& state, const Workload& workload, const std::function<void(Workload&)>& change) {
  state.edit(workload, change);
  settle(state, workload);
}

/// An earlier decision on how it ends stands, but the audit still has to show who asked.
void cancel_because(State& state, Workload& workload, std::string message) {
  if (workload.status.run.ending)
    state.record(workload, EventAction::Stopping, name_of(WorkloadState::Cancelled), {{"message", message}});
  conclude(state, workload, WorkloadState::Cancelled, std::move(message));
}

void check_time_limit(const State& state, const Workload& workload, const WorkloadSpec& spec) {
  if (const auto excess = excess_time_limit(queue_for(state.objects(), workload.name.space, spec), spec)) {
    refuse(workload, "has " + *excess);
  }
}

void check_frozen_fields(const Workload& workload, const WorkloadSpec& next) {
  const WorkloadSpec& spec = workload.spec;
  if (!workload.holds_quota()) return;
  if (next.queue != spec.queue) refuse(workload, "holds quota, so its queueName cannot change");
  const bool own_classes = spec.priority_class_kind == PriorityClassKind::WorkloadPriorityClass &&
                           !spec.priority_class.empty() && !next.priority_class.empty();
  if (next.priority_class_kind != spec.priority_class_kind ||
      (next.priority_class != spec.priority_class && !own_classes && !next.priority_class.empty())) {
    refuse(workload, "holds quota, so its priorityClassRef cannot change");
  }
  if (workload.admitted() && next.time_limit != spec.time_limit) {
    refuse(workload, "is admitted, so its maximumExecutionTimeSeconds cannot change");
  }
}

void take_status_from_elsewhere(State& state, Workload& workload) {
  WorkloadStatus& status = workload.status;
  if (workload.holds_quota() && !workload.spec.active) unreserve(workload, status.admission->held_from);
  if (const Condition* admitted = status.conditions.if_true(condition::admitted)) {
    status.history.first_admitted_at = admitted->since;
  }
  if (workload.admitted()) status.run.runner = Runner::Outside;
  if (!status.admission || !status.options.empty()) return;
  if (const auto* queue = lookup(state.objects().cluster_queues, status.admission->cluster_queue)) {
    adopt_options(workload, *queue);
  }
}

/// Moves every pod that takes room to this state.
void move_pods(State& state, const Workload& workload, PodState to, std::optional<int> exit_code) {
  for (std::size_t i = 0; i < workload.status.run.pods.size(); ++i) {
    Pod pod = workload.status.run.pods[i];
    if (to == PodState::Running ? pod.state != PodState::Bound : !pod.takes_room()) continue;
    pod.state = to;
    pod.exit_code = exit_code;
    (to == PodState::Running ? pod.started_at : pod.ended_at) = state.now();
    state.put_pod(workload, std::move(pod));
  }
}

void report_started(State& state, const Workload& workload) {
  if (workload.leaving() && workload.status.run.runner == Runner::Outside) return;
  if (workload.leaving() || !workload.admitted()) refuse(workload, "is not admitted, so it must not start");
  move_pods(state, workload, PodState::Running, std::nullopt);
  edit_and_settle(state, workload, [&](Workload& edited) {
    edited.status.run.runner = Runner::Outside;
    if (!edited.status.run.pods.empty() || edited.status.conditions.if_true(condition::pods_ready)) return;
    edited.status.conditions.erase(condition::pods_bound);
    edited.status.conditions.set_true(condition::pods_ready, "Started", state.now());
    state.record(edited, EventAction::Started);
  });
}

void report_ended(State& state, const Workload& workload, Report::Event report, std::optional<int> exit_code) {
  if (!workload.admitted()) refuse(workload, "is not admitted, so nothing of it can have run");
  const PodState end = report == Report::Event::Stopped     ? PodState::Stopped
                       : report == Report::Event::Succeeded ? PodState::Succeeded
                                                            : PodState::Failed;
  if (report == Report::Event::Succeeded) exit_code = 0;
  move_pods(state, workload, end, exit_code);
  edit_and_settle(state, workload, [&](Workload& edited) {
    edited.status.run.runner = Runner::Nobody;
    if (report == Report::Event::Stopped) {
      if (!edited.leaving())
        evict(state, edited, {.reason = eviction::pods_stopped, .message = "its launcher stopped it"});
      return;
    }
    if (!edited.status.run.ending) edited.status.run.exit_code = exit_code;
    conclude(state, edited, report == Report::Event::Succeeded ? WorkloadState::Succeeded : WorkloadState::Failed,
             report == Report::Event::Succeeded ? note_on_success(edited) : "");
  });
}

/// The option whose check is meant, or null for a workload without options.
const Option* addressed_option(const Workload& workload, const Answer& answer) {
  if (!workload.has_options()) {
    if (!answer.option.empty()) refuse(workload, "has no options");
    if (!workload.holds_quota() || workload.leaving()) refuse(workload, "has no reservation that awaits a verdict");
    return nullptr;
  }
  std::vector<std::string> names;
  for (const Option& option : workload.status.options) {
    const bool open = option.admission && (!workload.leaving() || option.destination);
    if (open && find_by(option.checks, &CheckState::name, answer.check)) names.push_back(option.name);
  }
  if (answer.option.empty() && names.size() > 1) {
    refuse(workload,
           formatted("has check {} on the options {}; name one with --option", answer.check, join(names, ", ")));
  }
  if (answer.option.empty() ? names.empty() : !contains(names, answer.option)) {
    refuse(workload, formatted("has no option {}{}that holds quota and awaits check {}", answer.option,
                               answer.option.empty() ? "" : " ", answer.check));
  }
  return find_by(workload.status.options, &Option::name, answer.option.empty() ? names.front() : answer.option);
}

}  // namespace

void refuse(const Workload& workload, std::string_view why) {
  throw Error(Error::Code::Conflict, formatted("workload {} {}", workload.name.text(), why));
}

void check_room_to_submit(State& state, const Workload& like, std::int64_t count) {
  const LocalQueueSnapshot* local =
      state.snapshot().policy().is_in_use()
          ? lookup(state.snapshot().local_queues(), Name{.name = like.spec.queue, .space = like.name.space})
          : nullptr;
  if (!local || !local->queue || !local->queue->spec->per_user) return;
  const ClusterQueueSnapshot& queue = *local->queue;
  const auto& most = queue.spec->per_user->limits_of(like.submitted_by).submitted;
  const UserSnapshot* user = lookup(queue.users, like.submitted_by);
  const int unfinished = user ? user->submitted : 0;
  if (!most || unfinished + count <= *most) return;
  throw Error(
      Error::Code::Conflict,
      formatted("ClusterQueue {} allows {} at most {} (perUser.maxSubmitted); {} there already, and this would add {}",
                queue.name, like.submitted_by, counted(*most, "unfinished workload"),
                formatted("{} {}", unfinished, unfinished == 1 ? "is" : "are"), count));
}

const Workload& submit(State& state, Workload workload) {
  WorkloadSpec& spec = workload.spec;
  if (!spec.time_limit) spec.time_limit = default_time_limit(queue_for(state.objects(), workload.name.space, spec));
  check_time_limit(state, workload, spec);
  check_room_to_submit(state, workload, 1);
  workload.status.ties.behind_namesake = spec.definition->run.singleton;
  const Workload& added = state.add(std::move(workload));
  settle(state, added);
  return added;
}

const Workload& restore(State& state, Workload workload, bool from_elsewhere) {
  if (from_elsewhere) take_status_from_elsewhere(state, workload);
  const Workload& added = state.add(std::move(workload));
  if (!added.finished()) follow_option_policy(state, added);
  if (Timer timer(state.now()); !added.status.admission && !added.finished()) await_reservation(state, added, timer);
  return added;
}

void overwrite(State& state, const Workload& workload, Workload imported) {
  if (!workload.status.run.pods.empty()) refuse(workload, "has pods, so an import cannot replace its status");
  state.prepare_for(*imported.spec.definition);
  WorkloadStatus& status = imported.status;
  status.history.attempts = workload.status.history.attempts;
  status.options.clear();
  status.run.pods.clear();
  status.run.runner = Runner::Nobody;
  if (status.admission) {
    const AdmissionPtr& held = workload.status.admission;
    Admission admission = *status.admission;
    admission.attempt = held && held->cluster_queue == admission.cluster_queue && held->pod_sets == admission.pod_sets
                            ? held->attempt
                            : ++status.history.attempts;
    status.admission = std::make_shared<Admission>(std::move(admission));
  }
  take_status_from_elsewhere(state, imported);
  state.edit(workload, [&](Workload& edited) {
    edited.spec = std::move(imported.spec);
    edited.status = std::move(imported.status);
    state.record(edited, EventAction::Imported);
  });
  workload.finished() ? settle(state, workload) : follow_option_policy(state, workload);
}

void update(State& state, const Workload& workload, WorkloadSpec spec) {
  check_frozen_fields(workload, spec);
  if (spec.time_limit != workload.spec.time_limit) check_time_limit(state, workload, spec);
  change_spec(state, workload, std::move(spec));
}

void change_spec(State& state, const Workload& workload, WorkloadSpec spec, std::optional<bool> limit_waived) {
  if (queue_for(state.objects(), workload.name.space, spec) !=
      queue_for(state.objects(), workload.name.space, workload.spec))
    check_room_to_submit(state, {.name = workload.name, .submitted_by = workload.submitted_by, .spec = spec}, 1);
  state.prepare_for(*spec.definition);
  edit_and_settle(state, workload, [&](Workload& edited) {
    WorkloadStatus& status = edited.status;
    const WorkloadSpec old = std::exchange(edited.spec, std::move(spec));
    if (edited.spec.queue != old.queue) status.turn.penalty.clear();
    if (edited.spec.time_limit != old.time_limit) status.run.warned = status.admin.limit_waived = false;
    if (limit_waived) status.admin.limit_waived = *limit_waived;
    if (!status.admission && edited.spec.definition != old.definition && status.run.progress.empty())
      status.reclaimable.clear();
    status.turn.parking = Parking::None;
    status.turn.preemptions = 0;
    if (old.active && !edited.spec.active) deactivate(state, edited);
    if (old.active || !edited.spec.active) return;
    for (CheckState& check : status.checks) check.retries = 0;
    const auto& array = edited.spec.definition->run.array;
    status.ties.throttled = array && array->most_at_once;
  });
}

void cancel(State& state, const Workload& workload, const std::string& message) {
  edit_and_settle(state, workload, [&](Workload& edited) { cancel_because(state, edited, message); });
}

void hold_because(State& state, const Workload& workload, std::string_view cause, const std::string& message) {
  edit_and_settle(state, workload, [&](Workload& edited) { deactivate(state, edited, cause, message); });
}

bool force_stop(State& state, const Workload& workload, const std::function<bool(const Pod&)>& is_meant) {
  if (workload.status.run.runner == Runner::Outside) return false;
  std::vector<Pod> pods;
  std::ranges::copy_if(workload.status.run.pods, std::back_inserter(pods),
                       [&](const Pod& pod) { return pod.state == PodState::Stopping && !pod.forced && is_meant(pod); });

  if (!pods.empty()) state.record(workload, EventAction::Killed, "", {{"pods", cat(pods.size())}});
  for (Pod& pod : pods) {
    pod.forced = true;
    state.put_pod(workload, std::move(pod));
  }
  return true;
}

void remove(State& state, const Workload& workload) {
  edit_and_settle(state, workload, [&](Workload& edited) {
    if (!edited.deletion_requested_at) {
      edited.deletion_requested_at = state.now();
      edited.status.admin.deleted_by = state.actor();
    }
    cancel_because(state, edited, "it was deleted");
  });
}

void report(State& state, const Workload& workload, Report::Event report, std::optional<int> exit_code) {
  if (workload.status.run.runner == Runner::Executor)
    refuse(workload, "is run by the server's executor, which reports for it");
  if (report == Report::Event::Started) return report_started(state, workload);
  // A launcher may be late: an evicted workload that it never started has been released already.
  if (report == Report::Event::Stopped && !workload.holds_quota()) return;
  if (workload.evicted() && requeue_rule(state.objects(), workload) == true) report = Report::Event::Stopped;
  report_ended(state, workload, report, exit_code);
}

void assume_stopped(State& state) {
  for (const auto& [id, causes] : std::map(state.snapshot().ending())) {
    const Workload& workload = state.workload(id);
    for (std::size_t i = 0; i < workload.status.run.pods.size(); ++i) {
      Pod pod = workload.status.run.pods[i];
      if (pod.state == PodState::Stopping) {
        pod.state = PodState::Stopped;
        pod.ended_at = state.now();
      } else if (!std::exchange(pod.awaits_hooks, false)) {
        continue;
      }
      state.put_pod(workload, std::move(pod));
    }
    if (workload.leaving()) state.edit(workload, [](Workload& edited) { edited.status.run.runner = Runner::Nobody; });
  }
}

void answer_check(State& state, const Workload& workload, const Answer& answer) {
  const Option* option = addressed_option(workload, answer);
  if (!option && !find_by(workload.status.checks, &CheckState::name, answer.check)) {
    refuse(workload, formatted("has no check {}", answer.check));
  }
  const std::string option_name = option ? option->name : "";
  edit_and_settle(state, workload, [&](Workload& edited) {
    Option* own = find_by(edited.status.options, &Option::name, option_name);
    CheckState& check = *find_by(own ? own->checks : edited.status.checks, &CheckState::name, answer.check);
    check.verdict = answer.verdict;
    check.since = state.now();
    check.message = answer.message;
    check.requeue_after = answer.requeue_after;
    if (own && own->admission == edited.status.admission) edited.status.checks = own->checks;

    Event::Detail detail{{"check", answer.check}, {"message", answer.message}};
    if (own) detail.emplace_back("option", option_name);
    state.record(edited, EventAction::CheckAnswered, name_of(answer.verdict), std::move(detail));
  });
}

}  // namespace berth::engine
