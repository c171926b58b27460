#pragma once

// The nodes of a site, and what is taken of them.

#include <span>
#include <unordered_map>
#include <vector>

#include "engine/model/site.h"
#include "engine/topology/node_index.h"
#include "engine/topology/placement.h"

namespace berth::engine {

struct SlotResource {
  SlotId slot = 0;
  ResourceId resource = 0;

  auto operator<=>(const SlotResource&) const = default;
};

/// What assignments take of the leaves.
using NodeUsage = Tally<SlotResource>;

/// Where the pods of one pod set go.
struct Placement {
  FlavorTopology* topology = nullptr;
  PodShapePtr pod;
  std::vector<LeafCount> leaves;
  std::optional<Level> own_level;  ///< As in GangPlacement.

  void append_usage(std::vector<NodeUsage::Item>& items) const;
  [[nodiscard]] TopologyAssignment to_assignment() const;
};

/// All nodes, seen in two ways. Placement sees the leaves of each flavor's tree, less what is assigned to them.
/// Binding sees each node, less the pods that are really on it.
class Fleet {
 public:
  Fleet(const Objects& objects, ResourceIds& resources);
  Fleet(const Fleet&) = delete;
  Fleet& operator=(const Fleet&) = delete;

  /// Null for a plain flavor, and for one whose Topology is missing.
  FlavorTopology* topology(std::string_view flavor) { return lookup(topologies_, flavor); }

  /// Null unless exactly one of the pod set's flavors has a topology.
  FlavorTopology* topology(const PodSetAssignment& pod_set);

  /// Domains that are in no tree take nothing. Returns false if a host is missing.
  bool append_usage(const PodSetAssignment& pod_set, const Request& pod, std::vector<NodeUsage::Item>& items);

  /// A negative amount gives room back.
  void assign(SlotResource key, Amount amount, Occupancy occupancy = Occupancy::AsItIs);
  void assign(const NodeUsage& usage, int sign, Occupancy occupancy = Occupancy::AsItIs);

  /// Counts a bound pod on those leaves of its node that its assignment does not take it from. One without a topology
  /// assignment takes its room even on emptied nodes. Returns whether there was any such leaf.
  bool occupy_leaves(NodeId node, const PodSetAssignment& assigned, const Request& pod, int count);

  /// Whether what is assigned to the slot is taken from any of these leaves.
  [[nodiscard]] bool takes_from(SlotId slot, const FlavorTopology& topology, IdRange leaves) const;

  [[nodiscard]] std::span<const NamedNode> nodes() const { return nodes_; }
  [[nodiscard]] std::optional<NodeId> node_named(std::string_view name) const;

  /// The nodes with this hostname label, usable or not.
  [[nodiscard]] std::span<const NodeId> nodes_of_host(std::string_view hostname) const;
  [[nodiscard]] std::optional<LeafId> leaf_of_host(const FlavorTopology& topology, std::string_view hostname) const;

  Room& node_room(Occupancy occupancy) { return occupancy == Occupancy::Emptied ? emptied_nodes_ : bound_nodes_; }
  NodeIndex& node_index(const PodShape& shape) { return node_indexes_.of(shape); }

  /// All nodes, usable or not, by their paths in these levels.
  const ByName<std::vector<NodeId>>& nodes_by_path(const std::vector<std::string>& levels);

  // Everyday changes to nodes, which leave the slots as they are. Each `can_` is asked before the Objects change, and
  // the change is made after they have.
  [[nodiscard]] bool can_follow(NodeId node, const Node& next, const Objects& objects, ResourceIds& resources) const;
  void follow(NodeId node, const Amounts& former_allocatable, ResourceIds& resources);
  /// No holder may be on a host or a node that is missing.
  [[nodiscard]] bool can_insert(const Node& node, const Objects& objects, ResourceIds& resources) const;
  NodeId insert(const std::string& name, const Objects& objects, ResourceIds& resources);
  [[nodiscard]] bool can_erase(NodeId node, const Objects& objects) const;
  /// Whether it could be erased, and `next` inserted, once nothing is on either. Each may be null.
  [[nodiscard]] bool can_exchange(const Node* old, const Node* next, const Objects& objects,
                                  ResourceIds& resources) const;
  /// This one comes before the Objects change.
  void erase(NodeId node);

 private:
  struct LeafRef {
    FlavorTopology* topology;
    LeafId leaf;
    bool operator==(const LeafRef&) const = default;
  };

  struct Host {
    SlotId slot = 0;
    std::vector<NodeId> nodes;
  };

  void add_nodes(const Objects& objects, ResourceIds& resources);
  void link_leaves(FlavorTopology& topology);
  SlotId slot_for_nodes(const std::vector<NodeId>& nodes);
  void link_enclosing_leaves();
  [[nodiscard]] bool has_only_own_leaves(const Node& node, const Objects& objects) const;
  [[nodiscard]] bool has_ids_for(const Amounts& allocatable, ResourceIds& resources) const;
  void give(NodeId node, const Request& capacity, int sign);
  void renumber_nodes(Renumbering change);
  void renumber_leaves(const FlavorTopology& topology, Renumbering change);

  std::vector<NamedNode> nodes_;
  std::size_t resource_count_ = 0;
  Room bound_nodes_;
  Room emptied_nodes_;
  NodeIndexes node_indexes_{nodes_, bound_nodes_, emptied_nodes_};
  std::map<std::vector<std::string>, ByName<std::vector<NodeId>>> nodes_by_path_;
  ByName<FlavorTopology> topologies_;
  std::unordered_map<std::string_view, Host> hosts_;
  /// A slot is a host, or the nodes of a leaf above the hosts. It takes from every leaf that has all its nodes.
  std::vector<std::vector<LeafRef>> leaves_of_slot_;
  std::vector<std::vector<LeafRef>> leaves_of_node_;
  std::vector<Amount> pods_of_slot_;  ///< That are assigned there.
};

}  // namespace berth::engine
