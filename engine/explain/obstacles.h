#pragma once

// The part of an explanation that says which quota and which nodes a workload lacks.

#include <berth/explanation.h>

#include "engine/explain/name_filter.h"
#include "engine/flavors/flavor_assigner.h"

namespace berth::engine {

/// Assigns flavors as a round would, going on to the next for as long as the nodes fail it, and adds what stands in
/// the way on each. Returns the last assignment.
Assignment explain_obstacles(Attempt attempt, std::span<const int> counts, const NameFilter& names, Explanation& into);

/// The same at full size, for the workload or each of its pending options, as if it held nothing.
void explain_attempts(Snapshot& snapshot, const WorkloadSnapshot& waiter, const NameFilter& names, Explanation& into);

}  // namespace berth::engine
