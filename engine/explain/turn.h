#pragma once

// The part of an explanation that says where a workload stands in its queue.

#include <berth/explanation.h>

#include "engine/explain/name_filter.h"
#include "engine/snapshot/state.h"

namespace berth::engine {

/// Why a workload that is in its queue has not been admitted. `settled` is the state after a cycle, and `present` the
/// one that the user sees; they are the same if that is at rest.
Explanation explain_turn(State& settled, State& present, WorkloadSnapshot& waiter, const NameFilter& names);

}  // namespace berth::engine
