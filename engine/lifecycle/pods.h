#pragma once

// What the pods of an admitted workload mean for it, and the other way round.

#include "engine/snapshot/state.h"

namespace berth::engine {

/// Where the pods of one pod set may run, with all that the assigned flavors and the checks add.
/// Nothing if two of them give one key different values.
std::optional<NodeFilter> launch_filter(const Workload& workload, std::size_t pod_set, const Objects& objects);

/// Asks the executor to stop the pod. One that no executor was told of ends at once.
void stop_pod(State& state, const Workload& workload, std::size_t index);

// Each of these four returns whether it changed anything.
bool stop_pods(State& state, const Workload& workload);
bool judge_losses(State& state, const Workload& workload);
bool track_readiness(State& state, const Workload& workload);
bool check_launch(State& state, const Workload& workload);

/// As in "pod 2 of workers".
std::string pod_label(const Workload& workload, const Pod& pod);

/// The reason of its PodsBound condition while others still use the quota that it was admitted into. That wait is no
/// fault of its own, so its time limit and the time for its pods to be ready count from the end of it.
inline constexpr std::string_view waiting_for_stopping_pods = "WaitingForStoppingPods";
bool waits_for_stopping_pods(const Workload& workload);

bool needs_binding(const Workload& workload, Timer& timer);

/// Whether it has pods that an executor could be told to start.
bool can_launch(const Workload& workload);

}  // namespace berth::engine
