#pragma once

// The loop over all rules of the lifecycle. It goes by state alone, so it is safe to run at any time.

#include "engine/snapshot/state.h"

namespace berth::engine {

/// Takes every step that is due for the workload, and notes on the agenda when it needs looking at again.
/// Settling a settled workload changes nothing.
void settle(State& state, const Workload& workload);

/// Settles all that have changed or whose deadline has come, in order of creation.
void settle_due(State& state);

}  // namespace berth::engine
