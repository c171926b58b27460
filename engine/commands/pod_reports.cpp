#include "engine/commands/pod_reports.h"

#include "base/signals.h"
#include "engine/lifecycle/pods.h"
#include "engine/lifecycle/requeuing.h"
#include "engine/lifecycle/tasks.h"
#include "engine/lifecycle/transitions.h"

namespace berth::engine {
namespace {

/// Two nulls unless this is the latest run of its rank.
std::pair<const Workload*, const Pod*> find_pod(State& state, const PodId& id) {
  const Workload* workload = state.snapshot().holder(id.workload_uid);
  const PodSet* pod_set = workload ? find_by(workload->pod_sets(), &PodSet::name, id.pod_set) : nullptr;
  if (!pod_set || workload->status.run.runner != Runner::Executor) return {};
  const auto index = workload->pod_index(static_cast<std::size_t>(pod_set - workload->pod_sets().data()), id.rank);
  if (index == workload->status.run.pods.size()) return {};
  const Pod& pod = workload->status.run.pods[index];
  if (pod.attempt != id.attempt || pod.try_number != id.try_number) return {};
  return {workload, &pod};
}

PodState end_of(const Pod& pod, const PodEvent& report, bool runs_again) {
  if (report.interrupted || (runs_again && pod.state == PodState::Stopping)) return PodState::Stopped;
  if (report.exit_code == 0) return PodState::Succeeded;
  if (pod.state == PodState::Stopping) return PodState::Stopped;
  return report.kind == PodEvent::Kind::Lost ? PodState::Lost : PodState::Failed;
}

const Container* container_without_command(const PodTemplate& pod) {
  const Container* found = find_by(pod.init_containers, &Container::command, std::vector<std::string>());
  return found ? found : find_by(pod.containers, &Container::command, std::vector<std::string>());
}

Ending failure_of(const std::string& pod, const PodEvent& report) {
  if (!report.failure.empty()) return {.reason = "FailedToStart", .message = formatted("{}: {}", pod, report.failure)};
  if (report.machine_out_of_memory)
    return {.reason = reasons::machine_out_of_memory,
            .message = formatted(
                "{} was killed because its machine ran out of memory; it had reached no limit of its own", pod)};
  if (report.out_of_memory)
    return {.reason = reasons::out_of_memory,
            .message = formatted("{} was killed for exceeding its memory limit", pod)};
  return {.reason = "Failed",
          .message = formatted("{} exited with {}", pod, describe_exit(report.exit_code.value_or(1)))};
}

void note_outcome(State& state, const Workload& workload, const Pod& pod, const PodEvent& report,
                  bool uses_all_images) {
  WorkloadStatus& status = state.amend(workload);
  status.run.progress.resize(workload.pod_sets().size());
  const bool had_given_up =
      std::ranges::any_of(status.run.progress, [](const TaskProgress& each) { return !each.given_up.runs().empty(); });
  count_outcome(status, pod, workload.spec.definition->run.tasks[pod.pod_set]);
  // The first task that fails for good gives the workload its status.
  if (pod.state != PodState::Failed || had_given_up) return;
  status.run.exit_code = pod.exit_code;
  status.run.last_failure = failure_of(pod_label(workload, pod), report);
  state.record(workload, EventAction::PodFailed, status.run.last_failure->reason,
               {{"message", status.run.last_failure->message}});
  if (uses_all_images || workload.spec.definition->run.origin == Origin::Command) return;
  // No retry would find a program that only the image has.
  const Container* bare = container_without_command(workload.pod_sets()[pod.pod_set].pod);
  if (!bare || pod.exit_code != 127) return;
  state.edit(workload, [&](Workload& edited) {
    conclude(state, edited,
             {.reason = "FailedToStart",
              .message = formatted("container {} has no command, and its image is not used", bare->name)});
  });
}

}  // namespace

void report_pod(State& state, const PodEvent& report, AfterPodHooks hooks, bool uses_all_images) {
  const auto found = find_pod(state, report.id);
  const Workload* workload = found.first;
  if (!workload || found.second->has_ended()) return;
  Pod pod = *found.second;
  // A start and an end that come in one cycle leave only the end in the audit, unless somebody listens.
  if (report.kind != PodEvent::Kind::Started && !workload->leaving() && !workload->pods_ready() &&
      state.objects().has_hook(Hook::When::Event))
    track_readiness(state, *workload);

  if (report.kind == PodEvent::Kind::Started) {
    if (pod.started_at) return;
    pod.started_at = std::chrono::floor<Duration>(report.at);
    if (pod.live()) pod.state = PodState::Running;
  } else {
    // What a JobSet stops for a restart has done none of the work that follows.
    const bool runs_again = workload->status.run.restarts > 0 || requeue_rule(state.objects(), *workload) == true;
    pod.state = end_of(pod, report, !workload->status.run.ending && runs_again);
    pod.exit_code = report.exit_code;
    pod.ended_at = std::chrono::floor<Duration>(report.at);
    pod.awaits_hooks = hooks == AfterPodHooks::Follow;
    state.agenda().just_reported.insert(workload->id);
  }
  if (pod.state == PodState::Succeeded || pod.state == PodState::Failed)
    note_outcome(state, *workload, pod, report, uses_all_images);
  if (pod.state == PodState::Lost && report.may_have_finished) {
    state.edit(*workload, [&](Workload& edited) {
      conclude(
          state, edited,
          {.reason = "OutcomeUnknown",
           .message = formatted("no record is left of how {} ended; it may have done its work, so it is not run again",
                                pod_label(edited, pod))});
    });
  }
  state.put_pod(*workload, std::move(pod), report.used);
  if (!report.interrupted || workload->leaving()) return;
  state.edit(*workload, [&](Workload& edited) {
    evict(state, edited, {.reason = eviction::machine_shutdown, .message = "its machine was shut down"});
  });
}

void report_refusal(State& state, const PodId& pod, const std::string& message, AfterPodHooks hooks) {
  const auto [workload, found] = find_pod(state, pod);
  if (!workload || found->has_ended()) return;
  Pod refused = *found;
  refused.state = PodState::Stopped;
  refused.ended_at = state.now();
  refused.awaits_hooks = hooks == AfterPodHooks::Follow;
  const bool has_node = !refused.node.empty();
  state.put_pod(*workload, std::move(refused));
  if (workload->leaving()) return;
  state.edit(*workload, [&](Workload& edited) {
    // With no node to cordon, it would meet the same failure again at once.
    has_node ? evict(state, edited, {.reason = eviction::hook_failed, .message = message})
             : deactivate(state, edited, eviction::hook_failed, message);
  });
}

void report_hooks_done(State& state, const PodId& pod) {
  const auto [workload, found] = find_pod(state, pod);
  if (!workload || !found->awaits_hooks) return;
  Pod done = *found;
  done.awaits_hooks = false;
  state.put_pod(*workload, std::move(done));
}

bool is_starting(State& state, const PodId& pod) {
  const Pod* found = find_pod(state, pod).second;
  return found && found->state == PodState::Starting;
}

}  // namespace berth::engine
