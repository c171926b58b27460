#pragma once

// For a machine whose clock is set while jobs run.

#include "engine/snapshot/state.h"

namespace berth::engine {

/// Moves the times in every status along with a clock that has jumped, so that no deadline comes sooner or later.
void shift_statuses(State& state, Seconds jump);

}  // namespace berth::engine
