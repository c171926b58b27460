#pragma once

// Concurrent admission: a workload pursues several sets of flavors at once, runs on the first that it gets, and may
// move to a better one. The workload's own admission, conditions and checks mirror those of its leading option.

#include "engine/snapshot/state.h"

namespace berth::engine {

/// Brings the options in line with the policy, their timers and their checks. Returns whether anything changed.
bool advance_options(State& state, const Workload& workload, Timer& timer);

/// Only creates, ranks and removes options as the queue's policy says.
void follow_option_policy(State& state, const Workload& workload);

/// Gives a holder that was admitted elsewhere the options of its queue, with its reservation under the one it fits.
void adopt_options(Workload& workload, const ClusterQueue& queue);

// The rest is called inside State::edit().

/// Admits the best option whose checks have passed, or, if another is running, starts to stop that one.
void choose_option(State& state, Workload& workload);

/// Any eviction but a migration also gives up the place that a migration had secured.
void evict_options(Workload& workload, bool migrating, Time now);

/// Once the old option's processes are gone: admits the destination, if it is still there.
bool complete_migration(State& state, Workload& workload);

/// All options start over, as if the workload had just been created.
void restart_options(Workload& workload, Time now);

/// Drops all that are left when the workload finishes.
void close_options(Workload& workload);

}  // namespace berth::engine
