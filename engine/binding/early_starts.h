#pragma once

// A round admits its later heads as if the victims of its earlier ones had gone. Those still run, so some of the
// admitted have to wait, or more would run than a queue or a cohort has.

#include <set>

#include "engine/snapshot/state.h"

namespace berth::engine {

/// Those of `unbound`, which is in order of admission, that must not start while their tree's leavers still run.
std::set<WorkloadId> too_early_to_start(Snapshot& snapshot, const std::vector<WorkloadId>& unbound);

}  // namespace berth::engine
