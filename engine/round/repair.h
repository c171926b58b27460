#pragma once

// Moves the pods of a failed node, and leaves the rest of their workload running.

#include <optional>
#include <vector>

#include "engine/queue/workload_snapshot.h"
#include "engine/topology/gang_plan.h"

namespace berth::engine {

struct Repair {
  std::vector<PodSetAssignment> pod_sets;
  Placements added;
};

/// Finds new leaves for the pods of the first unhealthy node, where the workload's required level and its slices
/// still hold. Nothing if there is no such room.
std::optional<Repair> plan_repair(const WorkloadSnapshot& holder, Fleet& fleet, bool balanced,
                                  const ClosedNodes* closed);

/// The best that is known of a host's full path: by the tree, as stored, or by its Node's labels.
std::optional<std::string> full_path(const DomainAssignment& domain, const TopologyAssignment& assignment,
                                     const FlavorTopology& topology, const Fleet& fleet);

}  // namespace berth::engine
