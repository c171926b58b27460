#pragma once

// What a node's failure or drain means for the workloads on it.

#include "engine/snapshot/state.h"

namespace berth::engine {

/// Stops the pods of an admitted workload that are on a node that is gone, not ready, or tainted NoExecute for longer
/// than they tolerate. Then lists a host that can no longer serve it for repair, or evicts it if there are several.
/// Returns whether it changed anything.
bool check_nodes(State& state, const Workload& workload, Timer& timer);

}  // namespace berth::engine
