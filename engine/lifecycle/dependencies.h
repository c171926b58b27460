#pragma once

// Workloads that wait for others: for their end, or for a turn within their array.

#include "engine/snapshot/state.h"

namespace berth::engine {

/// Whether a dependency is met, given that its target has finished.
bool is_met(const Dependency& dependency);

/// How a workload ends if the dependency is not met.
Ending never_met(const Dependency& dependency);

/// Tells those that wait for a finished workload, or for its array. They are settled with the others that are due.
void notify_dependants(State& state, const Workload& finished);

/// Lets as many tasks of each array compete as its limit allows, the lowest first.
void open_arrays(State& state);

}  // namespace berth::engine
