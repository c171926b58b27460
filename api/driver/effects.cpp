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
    if (pod.state == engine::PodState::Stopping) uncommitted_.stops.push_back(builder.stop(*workload, pod));
  }
  for (const engine::Event& event : changes.events) {
    if (event.action != EventAction::Signalled) continue;
    const engine::Workload& workload = *changes.workloads.at(event.workload).workload;
    if (!workload.takes_signals()) continue;
    for (const engine::Pod& pod : workload.status.run.pods) {
      if (pod.takes_room() && runs_the_command(workload, pod))
        uncommitted_.signals.emplace_back(pod_id(workload, pod), parse_signal(event.text_of("signal")).value());
    }
  }
}

void EffectCollector::committed() {
  Effects done = std::exchange(uncommitted_, {});
  std::ranges::move(done.starts, std::back_inserter(committed_.starts));
  std::ranges::move(done.stops, std::back_inserter(committed_.stops));
  std::ranges::move(done.signals, std::back_inserter(committed_.signals));
  committed_.without_key.merge(done.without_key);
  committed_.changed_uids.merge(done.changed_uids);
  for (const Observation& each : done.observations) counters_.add(each);
}

}  // namespace berth::api
