#pragma once

// Before a round: who takes part in it. This is where the rules of the site keep workloads out.

#include "engine/round/outcomes.h"

namespace berth::engine {

/// Nominates the first of each active queue that is not passed over, and sets aside those before it that are.
std::vector<Entry> nominate_heads(State& state, Backfill& backfill, Progress& progress);

/// Wakes the queues whose time for that has come.
void wake_due_queues(State& state);

/// When time alone may next let a workload pass the rules, or make it a head.
std::optional<Time> next_change_of_rules(State& state);

}  // namespace berth::engine
