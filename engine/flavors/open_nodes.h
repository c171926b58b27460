#pragma once

// Without a topology, quota alone admits a pod set. But one that could bind only to nodes that are set aside would
// hold its quota in vain.

#include "engine/flavors/flavor_assigner.h"

namespace berth::engine {

/// Nothing if the nodes that are open to it are enough, or the others would not help.
std::optional<Obstacle> lack_of_open_nodes(const Attempt& attempt, const Assignment& assignment, std::size_t pod_set,
                                           const ClosedNodes& closed);

/// Whether some nodes are set aside, and the others have no room now for an assignment that has no placement.
bool open_nodes_are_full(const Attempt& attempt, const Assignment& assignment);

}  // namespace berth::engine
