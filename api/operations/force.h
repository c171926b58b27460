#pragma once

// `--force`: what has been told to stop is killed at once. Each adds a warning for what berth cannot kill.

#include <berth/requests.h>

#include "engine/snapshot/state.h"

namespace berth::api {

void kill_workload(engine::State& state, const engine::Workload& workload, Applied& result);

/// Before the workload is cancelled: an attempt that the file did not know of has no pods in which to note this.
void kill_stray(engine::State& state, const engine::Workload& workload);

/// For nodes that have just been drained or deleted. A gang's pods on other nodes keep their grace period.
void kill_on_nodes(engine::State& state, const std::set<std::string>& nodes, Applied& result);

}  // namespace berth::api
