// The part of Fleet that follows one node as it comes, changes or goes.

#include <utility>

#include "engine/topology/fleet.h"

namespace berth::engine {

/// Above the hosts a leaf has several nodes, and flavors share slots by which those are.
bool Fleet::has_only_own_leaves(const Node& node, const Objects& objects) const {
  const std::string* host = lookup(node.labels, hostname_label);
  const auto has_it_alone = [&](const auto& entry) {
    const Topology& topology = entry.second.tree().topology();
    return topology.host_level() || !path_in(node, objects.flavors.at(entry.first), topology);
  };
  return host && nodes_of_host(*host).size() <= 1 && std::ranges::all_of(topologies_, has_it_alone);
}

bool Fleet::has_ids_for(const Amounts& allocatable, ResourceIds& resources) const {
  return std::ranges::all_of(resources.node_capacity(allocatable),
                             [this](const Request::Item& item) { return item.key < resource_count_; });
}

bool Fleet::can_follow(NodeId node, const Node& next, const Objects& objects, ResourceIds& resources) const {
  const Node& now = *nodes_[node].node;
  const auto keeps_place = [&](const auto& entry) {
    const Topology& topology = entry.second.tree().topology();
    const ResourceFlavor& flavor = objects.flavors.at(entry.first);
    return path_in(now, flavor, topology) == path_in(next, flavor, topology);
  };
  const auto host = optional_copy(lookup(now.labels, hostname_label));
  return host && host == optional_copy(lookup(next.labels, hostname_label)) &&
         std::ranges::all_of(topologies_, keeps_place) && has_ids_for(next.allocatable, resources) &&
         (now.usable() == next.usable() || has_only_own_leaves(now, objects));
}

void Fleet::give(NodeId node, const Request& capacity, int sign) {
  for (const Occupancy occupancy : {Occupancy::AsItIs, Occupancy::Emptied}) {
    node_room(occupancy).take(node, capacity, -sign);
    for (const auto& [topology, leaf] : leaves_of_node_[node]) topology->room(occupancy).take(leaf, capacity, -sign);
  }
}

void Fleet::follow(NodeId node, const Amounts& former_allocatable, ResourceIds& resources) {
  give(node, resources.node_capacity(former_allocatable), -1);
  give(node, resources.node_capacity(nodes_[node].node->allocatable), 1);
  bound_nodes_.touch(node);
  nodes_by_path_.clear();
  for (const auto& [topology, leaf] : leaves_of_node_[node]) topology->follow_leaf(leaf);
}

void Fleet::renumber_nodes(Renumbering change) {
  for (auto& [name, host] : hosts_) {
    for (NodeId& node : host.nodes) change.apply(node);
  }
  for (auto& [name, topology] : topologies_) topology.renumber_nodes(change);
  node_indexes_.clear();
  nodes_by_path_.clear();
}

void Fleet::renumber_leaves(const FlavorTopology& topology, Renumbering change) {
  for (auto* table : {&leaves_of_slot_, &leaves_of_node_}) {
    for (std::vector<LeafRef>& leaves : *table) {
      if (LeafRef* own = find_by(leaves, &LeafRef::topology, &topology)) change.apply(own->leaf);
    }
  }
}

bool Fleet::can_insert(const Node& node, const Objects& objects, ResourceIds& resources) const {
  return has_only_own_leaves(node, objects) && !hosts_.contains(*lookup(node.labels, hostname_label)) &&
         has_ids_for(node.allocatable, resources);
}

NodeId Fleet::insert(const std::string& name, const Objects& objects, ResourceIds& resources) {
  const auto& [kept_name, node] = *objects.nodes.find(name);
  const auto place =
      std::ranges::lower_bound(nodes_, name, {}, [](const NamedNode& each) -> auto& { return *each.name; });
  const auto id = static_cast<NodeId>(place - nodes_.begin());
  renumber_nodes({.id = id, .comes = true});
  nodes_.insert(place, {.name = &kept_name, .node = &node});
  bound_nodes_.insert(id);
  emptied_nodes_.insert(id);

  const auto slot = static_cast<SlotId>(leaves_of_slot_.size());
  hosts_[*lookup(node.labels, hostname_label)] = {.slot = slot, .nodes = {id}};
  std::vector<LeafRef> leaves;
  for (auto& [flavor, topology] : topologies_) {
    auto path = path_in(node, objects.flavors.at(flavor), topology.tree().topology());
    if (!path) continue;
    leaves.push_back({.topology = &topology, .leaf = topology.insert_host(std::move(*path), id, slot)});
    renumber_leaves(topology, {.id = leaves.back().leaf, .comes = true});
  }
  leaves_of_slot_.push_back(leaves);
  pods_of_slot_.push_back(0);
  leaves_of_node_.insert(leaves_of_node_.begin() + id, std::move(leaves));
  give(id, resources.node_capacity(node.allocatable), 1);
  return id;
}

bool Fleet::can_erase(NodeId node, const Objects& objects) const {
  const Node& described = *nodes_[node].node;
  return has_only_own_leaves(described, objects) &&
         pods_of_slot_[hosts_.at(*lookup(described.labels, hostname_label)).slot] == 0 &&
         std::ranges::equal(bound_nodes_.row(node), emptied_nodes_.row(node));
}

bool Fleet::can_exchange(const Node* old, const Node* next, const Objects& objects, ResourceIds& resources) const {
  if (old && !has_only_own_leaves(*old, objects)) return false;
  if (!next || can_insert(*next, objects, resources)) return true;
  return old && has_only_own_leaves(*next, objects) && has_ids_for(next->allocatable, resources) &&
         *lookup(old->labels, hostname_label) == *lookup(next->labels, hostname_label);
}

void Fleet::erase(NodeId node) {
  const SlotId slot = hosts_.extract(*lookup(nodes_[node].node->labels, hostname_label)).mapped().slot;
  leaves_of_node_.erase(leaves_of_node_.begin() + node);
  for (const auto& [topology, leaf] : std::exchange(leaves_of_slot_[slot], {})) {
    topology->erase_host(leaf);
    renumber_leaves(*topology, {.id = leaf, .comes = false});
  }
  nodes_.erase(nodes_.begin() + node);
  bound_nodes_.erase(node);
  emptied_nodes_.erase(node);
  renumber_nodes({.id = node, .comes = false});
}

}  // namespace berth::engine
