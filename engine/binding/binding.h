#pragma once

// The step after admission: from domains to nodes, and from there to the executor.

#include "engine/snapshot/state.h"

namespace berth::engine {

/// Gives the pods of admitted workloads their nodes, the earliest admitted first. A gang binds whole or waits, and
/// later ones may not take the room that it waits for. Returns the number of pods bound.
std::int64_t bind_pods(State& state);

/// Marks all bound pods as handed to the executor.
void launch_pods(State& state);

}  // namespace berth::engine
