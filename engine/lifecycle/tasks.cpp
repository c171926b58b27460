#include "engine/lifecycle/tasks.h"

#include "engine/lifecycle/pod_set_tasks.h"
#include "engine/lifecycle/pods.h"
#include "engine/lifecycle/transitions.h"

namespace berth::engine {
namespace {

Time clock_start(const Workload& workload) { return workload.status.conditions.find(condition::admitted)->since; }

bool has_its_prerequisites(const Workload& workload, const Tasks& tasks) {
  return std::ranges::all_of(tasks.rules().prerequisites, [&](const TaskRules::Prerequisite& each) {
    const Tasks other(workload, each.pod_set);
    return other.is_done() || (!each.must_complete && other.is_up());
  });
}

bool is_complete(const Workload& workload) {
  const auto& progress = workload.status.run.progress;
  if (workload.spec.definition->run.once) return !progress.empty() && progress.front().closed.contains(0);
  bool all = true;
  for (std::size_t i = 0; i < workload.pod_sets().size(); ++i) {
    const Tasks tasks(workload, i);
    if (!tasks.rules().decides_success) continue;
    const int done = tasks.replicas_done();
    if (done > 0 && workload.spec.definition->run.any_replica_suffices) return true;
    all = all && done == tasks.rules().replicas;
  }
  return all;
}

/// The deadline of a pod set that waits for others counts from the end of that wait.
bool note_beginnings(State& state, const Workload& workload) {
  for (std::size_t i = 0; i < workload.pod_sets().size(); ++i) {
    const TaskRules& rules = workload.spec.definition->run.tasks[i];
    if (!rules.deadline || rules.prerequisites.empty()) continue;
    const Tasks tasks(workload, i);
    if (tasks.progress().began_after || !has_its_prerequisites(workload, tasks)) continue;
    auto& progress = state.amend(workload).run.progress;
    progress.resize(workload.pod_sets().size());
    progress[i].began_after = state.now() - clock_start(workload);
    return true;
  }
  return false;
}

std::optional<ReplicaFailure> missed_deadline(const Workload& workload, const Tasks& tasks, Timer& timer) {
  const auto& deadline = tasks.rules().deadline;
  if (!deadline || workload.leaving()) return std::nullopt;
  const auto began = tasks.rules().prerequisites.empty() ? std::optional(workload.status.run.restarted_after)
                                                         : tasks.progress().began_after;
  if (!began || !timer.reached(clock_start(workload) + *began + *deadline) || tasks.is_done()) return std::nullopt;
  return ReplicaFailure{
      .reason = JobFailure::DeadlineExceeded,
      .message = formatted("it ran for longer than its activeDeadlineSeconds of {}", deadline->count())};
}

/// The pod whose failure counts is named, since that is what its user wants to know.
Ending with_last_failure(const Workload& workload, Ending ending) {
  const auto& failure = workload.status.run.last_failure;
  if (!failure || ending.reason == reasons::deadline_exceeded) return ending;
  if (failure->reason.ends_with(reasons::out_of_memory) || !workload.spec.definition->run.keeps_progress())
    return *failure;
  return {.reason = ending.reason, .message = formatted("{}; {}", ending.message, failure->message)};
}

RestartRule::Action response_to(const Workload& workload, std::size_t pod_set, JobFailure reason) {
  const RunPolicy& policy = workload.spec.definition->run;
  const auto rule = std::ranges::find_if(policy.restart_rules, [&](const RestartRule& each) {
    return (each.reasons.empty() || contains(each.reasons, reason)) &&
           (each.pod_sets.empty() || contains(each.pod_sets, pod_set));
  });
  if (rule != policy.restart_rules.end() && rule->action != RestartRule::Action::Restart) return rule->action;
  const RunStatus& run = workload.status.run;
  return run.restarts - run.uncounted_restarts < policy.restarts_allowed ? RestartRule::Action::Restart
                                                                         : RestartRule::Action::Fail;
}

void fail_or_restart(State& state, const Workload& workload, std::size_t pod_set, const ReplicaFailure& failure) {
  // Nothing else bounds the restarts that do not count.
  constexpr Seconds shortest_round(10);
  const RestartRule::Action response = response_to(workload, pod_set, failure.reason);
  const JobFailure reason =
      failure.reason == JobFailure::MaxFailedIndexesExceeded ? JobFailure::FailedIndexes : failure.reason;
  const Ending ending =
      with_last_failure(workload, {.reason = std::string(name_of(reason)), .message = failure.message});
  state.edit(workload, [&](Workload& edited) {
    if (response == RestartRule::Action::Fail) return conclude(state, edited, ending);
    RunStatus& run = edited.status.run;
    const bool is_uncounted = response == RestartRule::Action::RestartUncounted;
    const Seconds pause = is_uncounted && run.uncounted_restarts > 0 ? shortest_round : Seconds(0);
    run.restarted_after = std::max(state.now() - clock_start(edited), run.restarted_after + pause);
    run.uncounted_restarts += is_uncounted ? 1 : 0;
    ++run.restarts;
    run.progress.clear();
    state.record(edited, EventAction::Restarted, ending.reason, {{"message", ending.message}});
  });
  if (response != RestartRule::Action::Fail) stop_pods(state, workload);
}

bool stop_surplus_pods(State& state, const Workload& workload) {
  bool changed = false;
  for (std::size_t i = 0; i < workload.status.run.pods.size(); ++i) {
    const Pod& pod = workload.status.run.pods[i];
    if (!pod.live() || !is_surplus(workload, pod)) continue;
    stop_pod(state, workload, i);
    changed = true;
  }
  return changed;
}

bool reclaim(State& state, const Workload& workload) {
  const RunPolicy& policy = workload.spec.definition->run;
  if (!policy.keeps_progress() || policy.may_restart() || workload.status.run.progress.empty()) return false;
  std::vector<int> reclaimable = workload.status.reclaimable;
  reclaimable.resize(workload.pod_sets().size());
  bool grew = false;
  for (std::size_t i = 0; i < reclaimable.size(); ++i) {
    const int now = Tasks(workload, i).reclaimable();
    grew = grew || now > reclaimable[i];
    reclaimable[i] = std::max(reclaimable[i], now);
  }
  if (grew) state.edit(workload, [&](Workload& edited) { edited.status.reclaimable = std::move(reclaimable); });
  return grew;
}

}  // namespace

std::vector<Pod> pods_to_start(const Workload& workload, std::size_t pod_set, Timer& timer) {
  const Tasks tasks(workload, pod_set);
  // An outside launcher reports only whole workloads, so once it has begun it gets all pods.
  if (workload.status.run.runner == Runner::Outside) return tasks.to_start(timer);
  const RunStatus& run = workload.status.run;
  if (run.restarts > 0 && (find_by(run.pods, &Pod::state, PodState::Stopping) ||
                           !timer.reached(clock_start(workload) + run.restarted_after)))
    return {};
  return has_its_prerequisites(workload, tasks) ? tasks.to_start(timer) : std::vector<Pod>();
}

void count_outcome(WorkloadStatus& status, const Pod& pod, const TaskRules& rules) {
  using Action = ExitRule::Action;
  TaskProgress& progress = status.run.progress.at(pod.pod_set);
  if (pod.state == PodState::Failed) {
    const Action action = rules.action_on(pod.exit_code);
    const int failures = ++(action == Action::Ignore ? progress.ignored_failures : progress.failures)[pod.task];
    if (action == Action::Ignore || (action == Action::Count && failures <= rules.retries_per_task.value_or(failures)))
      return;
    if (action == Action::FailJob) progress.fatal_task = pod.task;
    progress.given_up.insert(pod.task);
  }
  progress.closed.insert(pod.task);
}

bool is_surplus(const Workload& workload, const Pod& pod) {
  return !workload.spec.definition->run.tasks[pod.pod_set].success_rules.empty() &&
         Tasks(workload, pod.pod_set).has_enough(index_and_replica(workload, pod).second);
}

bool is_missed(const Workload& workload, const Pod& pod) {
  return !is_surplus(workload, pod) && has_its_prerequisites(workload, Tasks(workload, pod.pod_set));
}

bool judge_tasks(State& state, const Workload& workload, Timer& timer) {
  if (workload.status.run.ending || !workload.admitted() || workload.status.run.starts_over) return false;
  if (note_beginnings(state, workload)) return true;
  for (std::size_t i = 0; i < workload.pod_sets().size(); ++i) {
    const Tasks tasks(workload, i);
    auto failure = tasks.failure();
    if (!failure) failure = missed_deadline(workload, tasks, timer);
    if (!failure) continue;
    fail_or_restart(state, workload, i, *failure);
    return true;
  }
  if (workload.status.run.runner != Runner::Executor) return false;
  if (!is_complete(workload)) return stop_surplus_pods(state, workload) || reclaim(state, workload);
  state.edit(workload, [&](Workload& edited) {
    edited.status.run.exit_code = 0;
    conclude(state, edited, WorkloadState::Succeeded, note_on_success(edited));
  });
  return true;
}

std::pair<int, int> index_and_replica(const Workload& workload, const Pod& pod) {
  const int size = tasks_per_replica(workload, pod.pod_set);
  return {pod.task % size, pod.task / size};
}

}  // namespace berth::engine
