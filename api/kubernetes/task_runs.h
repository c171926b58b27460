#pragma once

// What the views of a workload are made from. To kubectl a pod is a task, and each further run of it is a restart.

#include "base/json.h"
#include "engine/model/workload.h"

namespace berth::api::kubernetes {

struct TaskRuns {
  std::size_t pod_set = 0;
  std::vector<PodRecord> runs;  ///< Oldest first; never none.

  [[nodiscard]] const PodRecord& latest() const { return runs.back(); }
  [[nodiscard]] engine::PodState state() const { return from_name<engine::PodState>(latest().state).value(); }
};

struct WorkloadFacts {
  const engine::Workload& workload;
  const Json& object;           ///< As a Workload, with its resourceVersion.
  std::vector<TaskRuns> tasks;  ///< By pod set and task.
};

inline std::vector<TaskRuns> runs_by_task(const engine::Workload& workload, std::vector<PodRecord> pods) {
  std::map<std::pair<std::size_t, int>, std::vector<PodRecord>> runs;
  const auto& pod_sets = workload.pod_sets();
  for (PodRecord& pod : pods) {
    // Its pod sets may have been changed between two attempts.
    if (const auto* pod_set = find_by(pod_sets, &engine::PodSet::name, pod.id.pod_set))
      runs[{pod_set - pod_sets.data(), pod.task}].push_back(std::move(pod));
  }
  std::vector<TaskRuns> tasks;
  for (auto& [place, own] : runs) {
    // After a JobSet's restart, a task may be on a lower rank than before.
    std::ranges::stable_sort(
        own, {}, [](const PodRecord& run) { return std::tuple(run.id.attempt, run.ended_at.empty(), run.ended_at); });
    tasks.push_back({.pod_set = place.first, .runs = std::move(own)});
  }
  return tasks;
}

}  // namespace berth::api::kubernetes
