#include "api/driver/effects.h"

#include "base/signals.h"

namespace berth::api {

void EffectCollector::stored(const engine::Changes& changes, const engine::Objects& objects) {
  for (const auto& [id, change] : changes.workloads) uncommitted_.changed_uids.insert(change.workload->uid);
  observe(changes, objects, uncommitted_.observations);
  LaunchBuilder builder(objects, sources_);
  for (const auto& [workload, pod, used] : changes.pods) {
    if (workload->status.run.runner != engine::Runner::Executor) continue;
    if (pod.state == engine::PodState::Starting && !builder.unsealed(*workload)) {
      uncommitted_.without_key.insert(workload->id);
    } else if (pod.state == engine::PodState::Starting) {
      uncommitted_.starts.push_back(builder.launch(*workload, pod));
    }
    if (pod.state == engine::PodState::Stopping) add_stop(*workload, pod, builder.stop(*workload, pod));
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
    if (target != Control::Target::Steps && pod.takes_room() && runs_the_command(workload, pod))
      uncommitted_.signals.emplace_back(pod_id(workload, pod), signal);
  }
}

void EffectCollector::add_stop(const engine::Workload& workload, const engine::Pod& pod, Stop order) {
  const auto& warning = workload.spec.definition->run.warning;
  if (warning && warning->goes_to_steps && order.warning_time > Duration(0) && pod.pod_set == 0 && pod.rank == 0)
    uncommitted_.step_signals.push_back({.workload_uid = workload.uid, .signal = warning->signal});
  uncommitted_.stops.push_back(std::move(order));
}

void EffectCollector::committed() {
  Effects done = std::exchange(uncommitted_, {});
  std::ranges::move(done.starts, std::back_inserter(committed_.starts));
  std::ranges::move(done.stops, std::back_inserter(committed_.stops));
  std::ranges::move(done.signals, std::back_inserter(committed_.signals));
  std::ranges::move(done.step_signals, std::back_inserter(committed_.step_signals));
  committed_.without_key.merge(done.without_key);
  committed_.changed_uids.merge(done.changed_uids);
  for (const Observation& each : done.observations) counters_.add(each);
}

}  // namespace berth::api
