#pragma once

// Finds leaves for one gang, as close together as it asks.

#include <optional>
#include <vector>

#include "engine/model/definition.h"
#include "engine/topology/filling.h"
#include "engine/topology/flavor_topology.h"

namespace berth::engine {

/// Pods to place in one go: a pod set, or the workers of a group together with their leader.
struct Gang {
  FlavorTopology* topology = nullptr;
  const TopologyRequest* request = nullptr;
  PodShapePtr worker;
  PodShapePtr leader;
  int count = 0;                  ///< Of workers.
  std::optional<IdRange> within;  ///< The leaves to keep to.
};

/// A request, resolved against the levels of one tree.
struct Search {
  GangShape shape;
  std::int64_t slices = 0;
  Level start = 0;
  Style style = Style::BestFit;
  bool required = false;
};

/// Nothing if the tree is empty, lacks a level that the request names, or has them in another order.
std::optional<Search> resolve(const Gang& gang);

struct LeafCount {
  LeafId leaf = 0;
  int count = 0;

  bool operator==(const LeafCount&) const = default;
};

struct GangPlacement {
  std::vector<LeafCount> workers;  ///< In path order.
  std::optional<LeafId> leader;
  std::optional<Level> own_level;  ///< At which no other replica may share its domains.
};

/// Changes no room.
std::optional<GangPlacement> place(const Gang& gang, Occupancy occupancy, bool balanced);

/// Whether place() would succeed, for the price of one lookup.
bool can_place(const Gang& gang, Occupancy occupancy);

}  // namespace berth::engine
