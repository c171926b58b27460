#pragma once

// The placement of the feature gate TASBalancedPlacement.

#include "engine/topology/capacity_index.h"
#include "engine/topology/filling.h"

namespace berth::engine {

/// Spreads a gang as evenly as it can over as few domains as it can, at the level below the preferred one.
/// Returns the pods on leaves, or nothing where plain placement has to decide instead.
std::optional<Portions> place_balanced(const DomainTree& tree, const CapacityIndex& index, Level preferred,
                                       std::int64_t slices);

}  // namespace berth::engine
