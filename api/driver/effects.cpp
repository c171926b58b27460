#include "api/driver/effects.h"

#include "base/signals.h"

namespace berth::api {

void Effects::add_orders(LaunchBuilder& builder, const engine::Workload& workload, const engine::Pod& pod) {
  using engine::PodState;
  using When = engine::Hook::When;
  const auto task = [&](When when) { return pod_hook_task(when, builder.objects(), workload, pod); };
  const bool has_hooks_before = !pod.started_at && builder.runs_hooks(When::BeforePod);
  if (pod.awaits_hooks) hooks.push_back(task(When::AfterPod));
  if (pod.state == PodState::Stopping) stops.push_back(builder.stop(workload, pod));
  if (pod.state == PodState::Stopping && has_hooks_before) unwanted_hooks.push_back(task(When::BeforePod));
  if (pod.state != PodState::Starting && pod.state != PodState::Running) return;
  if (pod.state == PodState::Starting && !builder.unsealed(workload)) {
    without_key.insert(workload.id);
  } else if (has_hooks_before && !builder.is_with_executor(workload, pod)) {
    hooks.emplace_back(task(When::BeforePod)).then_start = builder.launch(workload, pod);
  } else {
    starts.push_back(builder.launch(workload, pod));
  }
}

void EffectCollector::stored(const engine::Changes& changes, const engine::Objects& objects) {
  for (const auto& [id, change] : changes.workloads) uncommitted_.changed_uids.insert(change.workload->uid);
  observe(changes, objects, uncommitted_.observations);
  LaunchBuilder builder(objects, sources_);
  for (const auto& [workload, pod, used] : changes.pods) {
    if (workload->status.run.runner != engine::Runner::Executor) continue;
    if (pod.state != engine::PodState::Running) uncommitted_.add_orders(builder, *workload, pod);
    if (pod.state == engine::PodState::Stopping) warn_steps(*workload, pod, uncommitted_.stops.back());
  }
  for (const engine::Event& event : changes.events) {
    if (event.action == EventAction::Signalled) add_signal(*changes.workloads.at(event.workload).workload, event);
  }
}

void EffectCollector::add_signal(const engine::Workload& workload, const engine::Event& event) {
  if (!workload.takes_signals()) return;
  const int signal = parse_signal(event.text_of("signal")).value();
  const auto target = from_name<Control::Target>(event.text_of("to")).value_or(Control::Target::Command);
  if (target != Control::Target::Command)
    uncommitted_.step_signals.push_back(
        {.workload_uid = workload.uid, .group = parse_integer(event.text_of("stepGroup")), .signal = signal});
  for (const engine::Pod& pod : workload.status.run.pods) {
    if (target != Control::Target::Steps && !pod.has_ended() && runs_the_command(workload, pod))
      uncommitted_.signals.emplace_back(pod_id(workload, pod), signal);
  }
}

void EffectCollector::warn_steps(const engine::Workload& workload, const engine::Pod& pod, const Stop& order) {
  const auto& warning = workload.spec.definition->run.warning;
  if (warning && warning->goes_to_steps && order.warning_time > Duration(0) && pod.pod_set == 0 && pod.rank == 0)
    uncommitted_.step_signals.push_back({.workload_uid = workload.uid, .signal = warning->signal});
}

void EffectCollector::committed() {
  Effects done = std::exchange(uncommitted_, {});
  std::ranges::move(done.starts, std::back_inserter(committed_.starts));
  std::ranges::move(done.stops, std::back_inserter(committed_.stops));
  std::ranges::move(done.hooks, std::back_inserter(committed_.hooks));
  std::ranges::move(done.unwanted_hooks, std::back_inserter(committed_.unwanted_hooks));
  std::ranges::move(done.signals, std::back_inserter(committed_.signals));
  std::ranges::move(done.step_signals, std::back_inserter(committed_.step_signals));
  committed_.without_key.merge(done.without_key);
  committed_.changed_uids.merge(done.changed_uids);
  for (const Observation& each : done.observations) counters_.add(each);
}

}  // namespace berth::api
