#pragma once

// Workloads that wait for others: for their end, or for a turn within their array.

#include "engine/snapshot/state.h"

namespace berth::engine {

/// Gives an open dependency its outcome, if what is known decides it. `is_over` says that all of its target has
/// finished.
void decide(Dependency& dependency, bool is_over);

/// One that keeps the workload from ever starting; may be null.
const Dependency* hopeless_dependency(const RunPolicy& rules, const std::vector<Dependency>& dependencies);

/// Why it cannot be met.
std::string why_never(const Dependency& dependency);

/// Drops those that need no more waiting for. Returns how the workload ends, if it does.
std::optional<Ending> judge_dependencies(const RunPolicy& rules, std::vector<Dependency>& dependencies);

/// Tells those that wait for the start of a workload that runs.
void notify_of_start(State& state, const Workload& started);

/// Tells those that wait for a finished workload, or for its array. They are settled with the others that are due.
void notify_dependants(State& state, const Workload& finished);

/// Lets as many tasks of each array compete as its limit allows, the lowest first; and each singleton whose turn it is.
void give_turns(State& state);

}  // namespace berth::engine
