#pragma once

// `requeue` and `retry`. Either gives a workload a fresh time limit, and a place behind those that wait already.

#include "engine/snapshot/state.h"

namespace berth::engine {

/// Whether it is admitted, and neither ending nor interactive.
bool can_requeue(const Workload& workload);
void requeue(State& state, const Workload& workload);

/// Takes a finished workload, with the spec that it is to have now and with the ties that it still has to wait for.
const Workload& retry(State& state, Workload workload);

}  // namespace berth::engine
