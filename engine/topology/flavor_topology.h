#pragma once

// What placement works on.

#include <list>
#include <span>
#include <string>

#include "engine/topology/capacity_index.h"
#include "engine/topology/room_kinds.h"

namespace berth::engine {

/// Emptied nodes hold no workload's assignment; what runs outside of assignments stays.
enum class Occupancy : std::uint8_t { AsItIs, Emptied };

using SlotId = std::uint32_t;

/// One topology flavor: its tree, the room in its leaves, and indexes for the shapes asked for lately.
class FlavorTopology {
 public:
  FlavorTopology(const std::string& name, const ResourceFlavor& flavor, const Topology& topology,
                 const std::vector<NamedNode>& nodes, std::size_t resources);
  FlavorTopology(const FlavorTopology&) = delete;
  FlavorTopology& operator=(const FlavorTopology&) = delete;

  [[nodiscard]] const std::string& name() const { return *name_; }
  [[nodiscard]] const DomainTree& tree() const { return tree_; }
  Room& room(Occupancy occupancy) { return occupancy == Occupancy::Emptied ? emptied_ : as_it_is_; }

  /// Up to date, and valid until the next call.
  CapacityIndex& index(const GangShape& shape, Occupancy occupancy);
  [[nodiscard]] std::size_t index_count() const { return indexes_.size(); }

  /// Call after a change to one of its nodes that leaves it with the same ones.
  void follow_leaf(LeafId leaf);

  void renumber_nodes(Renumbering change);
  /// It has no room yet.
  LeafId insert_host(std::string path, NodeId node, SlotId slot);
  void erase_host(LeafId leaf);

  /// By leaf. Flavors that share a host share its slot, and so its usage.
  std::vector<SlotId>& slots() { return slots_; }

 private:
  using Indexes = std::list<CapacityIndex>;

  [[nodiscard]] NodeFilter filter_of(const PodShape& pod) const;
  [[nodiscard]] bool is_eligible(LeafId leaf, const NodeFilter& filter) const;
  [[nodiscard]] std::vector<bool> eligible_leaves(const PodShapePtr& pod, IdRange allowed) const;
  Indexes::iterator index_to_reuse(const GangShape& shape, Occupancy occupancy);

  const std::string* name_;
  const ResourceFlavor* flavor_;
  const std::vector<NamedNode>& nodes_;
  DomainTree tree_;
  Room as_it_is_;
  Room emptied_;
  std::vector<SlotId> slots_;
  RoomKinds kinds_as_it_is_{as_it_is_};
  RoomKinds kinds_emptied_{emptied_};
  Indexes indexes_;  ///< Most recently used first.
};

/// How many indexes a tree of this many domains keeps, so that together they stay near 64 MiB.
std::size_t index_limit(std::size_t domains);

}  // namespace berth::engine
