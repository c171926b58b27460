#pragma once

// Which tasks of an admitted workload need a pod, and when its work is over.

#include "engine/snapshot/state.h"

namespace berth::engine {

/// The pods that a pod set lacks now, with their rank, try and task. A retry that has to wait sets the timer.
std::vector<Pod> pods_to_start(const Workload& workload, std::size_t pod_set, Timer& timer);

/// Takes note of a pod that has succeeded or failed.
void count_outcome(WorkloadStatus& status, const Pod& pod, const TaskRules& rules);

/// Whether its replica has succeeded without it.
bool is_surplus(const Workload& workload, const Pod& pod);

/// Whether a pod that berth has stopped is due to run again, and not surplus or behind another pod set.
bool is_missed(const Workload& workload, const Pod& pod);

/// Ends a workload whose tasks are done or have failed too often, restarts a JobSet, or gives back the quota of pods
/// that a job will not need again. Returns whether it changed anything.
bool judge_tasks(State& state, const Workload& workload, Timer& timer);

/// A task's index within its replica, and that replica.
std::pair<int, int> index_and_replica(const Workload& workload, const Pod& pod);

}  // namespace berth::engine
