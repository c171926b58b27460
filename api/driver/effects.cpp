#include "api/driver/effects.h"

#include "api/driver/launches.h"

namespace berth::api {

void EffectCollector::stored(const engine::Changes& changes, const engine::Objects& objects) {
  for (const auto& [id, change] : changes.workloads) uncommitted_.changed_uids.insert(change.workload->uid);
  observe(changes, objects, uncommitted_.observations);
  LaunchBuilder builder(objects);
  for (const auto& [workload, pod, used] : changes.pods) {
    if (workload->status.run.runner != engine::Runner::Executor) continue;
    if (pod.state == engine::PodState::Starting) uncommitted_.starts.push_back(builder.launch(*workload, pod));
    if (pod.state == engine::PodState::Stopping) uncommitted_.stops.push_back(builder.stop(*workload, pod));
  }
}

void EffectCollector::committed() {
  Effects done = std::exchange(uncommitted_, {});
  std::ranges::move(done.starts, std::back_inserter(committed_.starts));
  std::ranges::move(done.stops, std::back_inserter(committed_.stops));
  committed_.changed_uids.merge(done.changed_uids);
  for (const Observation& each : done.observations) counters_.add(each);
}

}  // namespace berth::api
