#pragma once

// Whether a workload that berth has stopped runs again. Unless it or its queue says otherwise, it does if any of its
// pods exits with a status other than 0.

#include "engine/snapshot/state.h"

namespace berth::engine {

/// True for always, false for never, and nothing if the exit status decides.
std::optional<bool> requeue_rule(const Objects& objects, const Workload& workload);

/// Ends a workload that is never to run twice, if it has been evicted or has lost a pod to its node.
/// Returns whether anything changed.
bool refuse_second_run(State& state, const Workload& workload);

}  // namespace berth::engine
