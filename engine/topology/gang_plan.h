#pragma once

// Places all pod sets of a workload, or none.

#include <optional>
#include <vector>

#include "engine/topology/fleet.h"

namespace berth::engine {

/// By pod set. One that is not placed has no topology.
using Placements = std::vector<Placement>;

NodeUsage usage_of(const Placements& placements);

/// Whether the leaves of these placements have `usage` free.
bool has_room(const Placements& placements, const NodeUsage& usage);

/// The pod sets of one workload that need placing, in the order in which they get their turn.
class GangPlan {
 public:
  GangPlan() = default;
  GangPlan(Fleet& fleet, std::size_t pod_sets, bool balanced)
      : fleet_(&fleet), pod_sets_(pod_sets), balanced_(balanced) {}

  /// Call in order of pod set. The second member of a group joins the first, if they have the same flavor.
  void add(std::size_t pod_set, Gang gang);

  [[nodiscard]] bool empty() const { return steps_.empty(); }

  /// All pod sets or none. Each sees what those before it took; in the end the room is as it was.
  [[nodiscard]] std::optional<Placements> place(Occupancy occupancy) const;
  [[nodiscard]] bool fits(Occupancy occupancy) const;

  struct Step {
    Gang gang;
    std::size_t workers = 0;
    std::optional<std::size_t> leader;
  };

  /// Calls `inspect` with the first step that cannot be placed, while those before it hold their room.
  void inspect_failure(Occupancy occupancy, const std::function<void(const Step&)>& inspect) const;

 private:
  Fleet* fleet_ = nullptr;
  std::size_t pod_sets_ = 0;
  bool balanced_ = false;
  std::vector<Step> steps_;
};

}  // namespace berth::engine
