#pragma once

// Admission fair sharing: each LocalQueue's past usage, decayed over time.

#include "engine/snapshot/state.h"

namespace berth::engine {

/// Charges a new reservation to its LocalQueue at once, before any sample has seen it. Call inside State::edit().
void add_penalty(State& state, Workload& workload);

/// On admission: takes a sample, and moves the penalty into the history. Call inside State::edit().
void absorb_penalty(State& state, Workload& workload);

/// Samples the LocalQueues that are due.
void sample_usage(State& state);
std::optional<Time> next_sample(State& state);

}  // namespace berth::engine
