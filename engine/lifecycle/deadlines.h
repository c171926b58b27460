#pragma once

// What time does to a workload. Each deadline follows from stored state, so a restart neither loses nor extends it.
// Each function returns whether it changed anything.

#include "engine/snapshot/state.h"

namespace berth::engine {

/// Queues a workload again once its backoff is over, its queue has restarted, or it has been released.
bool end_backoff(State& state, const Workload& workload, Timer& timer);
/// If all its pods ended while no server ran, and it has more to run, its limits do not count the time since.
bool discount_outage(State& state, const Workload& workload);
bool enforce_readiness(State& state, const Workload& workload, Timer& timer);
bool enforce_time_limit(State& state, const Workload& workload, Timer& timer);

/// Deletes a workload that berth itself deactivated long enough ago.
bool enforce_retention(State& state, const Workload& workload, Timer& timer);

/// Inside State::edit(): ends a job whose time is up, and holds a workload from a manifest. Without a message, the
/// cause is its time limit.
void end_for_time(State& state, Workload& workload, std::string message = "");

/// Keeps a waiting workload out of its queue until the time at which it may begin.
bool await_beginning(State& state, const Workload& workload, Timer& timer);

/// Records the signal that a workload has asked for ahead of its time limit. If less time is left at its start than
/// it asked for, that comes half way.
bool warn_of_time_limit(State& state, const Workload& workload, Timer& timer);

}  // namespace berth::engine
