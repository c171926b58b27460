#include "engine/topology/fleet.h"

namespace berth::engine {
namespace {

void append_pods(SlotId slot, const Request& pod, int count, std::vector<NodeUsage::Item>& items) {
  for (const auto& [resource, amount] : pod)
    items.push_back({.key = {.slot = slot, .resource = resource}, .amount = times(amount, count)});
}

}  // namespace

void Placement::append_usage(std::vector<NodeUsage::Item>& items) const {
  for (const auto& [leaf, count] : leaves) append_pods(topology->slots()[leaf], pod->request, count, items);
}

TopologyAssignment Placement::to_assignment() const {
  const DomainTree& tree = topology->tree();
  TopologyAssignment assignment{.levels = tree.topology().listed_levels(), .path_levels = tree.topology().levels};
  for (const auto& [leaf, count] : leaves)
    assignment.domains.push_back({.path = tree.leaves()[leaf].path, .count = count});
  return assignment;
}

Fleet::Fleet(const Objects& objects, ResourceIds& resources) {
  add_nodes(objects, resources);
  for (const auto& [name, flavor] : objects.flavors) {
    const Topology* topology = lookup(objects.topologies, flavor.topology);
    if (!topology) continue;
    link_leaves(topologies_.try_emplace(name, name, flavor, *topology, nodes_, resource_count_).first->second);
  }
  link_enclosing_leaves();
  pods_of_slot_.resize(leaves_of_slot_.size());
}

void Fleet::add_nodes(const Objects& objects, ResourceIds& resources) {
  std::vector<Request> allocatable;
  hosts_.reserve(objects.nodes.size());
  for (const auto& [name, node] : objects.nodes) {
    if (const std::string* hostname = lookup(node.labels, hostname_label)) {
      Host& host = hosts_.try_emplace(*hostname, Host{.slot = static_cast<SlotId>(hosts_.size())}).first->second;
      host.nodes.push_back(static_cast<NodeId>(nodes_.size()));
    }
    nodes_.push_back({.name = &name, .node = &node});
    allocatable.push_back(resources.node_capacity(node.allocatable));
  }
  leaves_of_slot_.resize(hosts_.size());
  leaves_of_node_.resize(nodes_.size());

  resource_count_ = resources.size();
  emptied_nodes_ = Room(nodes_.size(), resource_count_);
  for (NodeId node = 0; node < nodes_.size(); ++node) emptied_nodes_.take(node, allocatable[node], -1);
  for (const auto& [name, pod] : objects.outside_pods) {
    if (const auto node = node_named(pod.node)) emptied_nodes_.take(*node, resources.pod_request(pod.request), 1);
  }
  bound_nodes_ = emptied_nodes_;
}

void Fleet::link_leaves(FlavorTopology& topology) {
  const DomainTree& tree = topology.tree();
  Room& room = topology.room(Occupancy::Emptied);
  for (LeafId leaf = 0; leaf < tree.leaves().size(); ++leaf) {
    const auto& nodes = tree.leaves()[leaf].nodes;
    const SlotId slot = tree.topology().host_level()
                            ? hosts_.at(*lookup(nodes_[nodes.front()].node->labels, hostname_label)).slot
                            : slot_for_nodes(nodes);
    topology.slots().push_back(slot);
    leaves_of_slot_[slot].push_back({.topology = &topology, .leaf = leaf});
    for (const NodeId node : nodes) {
      leaves_of_node_[node].push_back({.topology = &topology, .leaf = leaf});
      for (ResourceId resource = 0; resource < resource_count_; ++resource) {
        room.give(leaf, resource, emptied_nodes_.free(node, resource));
      }
    }
  }
  topology.room(Occupancy::AsItIs) = room;
}

/// That of an earlier flavor's leaf with the same nodes, or else a new one.
SlotId Fleet::slot_for_nodes(const std::vector<NodeId>& nodes) {
  for (const auto& [other, leaf] : leaves_of_node_[nodes.front()]) {
    if (!other->tree().topology().host_level() && other->tree().leaves()[leaf].nodes == nodes)
      return other->slots()[leaf];
  }
  leaves_of_slot_.emplace_back();
  return static_cast<SlotId>(leaves_of_slot_.size() - 1);
}

void Fleet::link_enclosing_leaves() {
  const auto link = [this](SlotId slot, const std::vector<NodeId>& nodes) {
    for (const LeafRef& outer : leaves_of_node_[nodes.front()]) {
      if (outer.topology->tree().topology().host_level() || contains(leaves_of_slot_[slot], outer)) continue;
      if (std::ranges::all_of(nodes, [&](NodeId node) { return contains(leaves_of_node_[node], outer); }))
        leaves_of_slot_[slot].push_back(outer);
    }
  };
  for (auto& [name, topology] : topologies_) {
    const auto& leaves = topology.tree().leaves();
    for (LeafId leaf = 0; leaf < leaves.size(); ++leaf) link(topology.slots()[leaf], leaves[leaf].nodes);
  }
}

FlavorTopology* Fleet::topology(const PodSetAssignment& pod_set) {
  FlavorTopology* only = nullptr;
  for (const ResourceAssignment& each : pod_set.resources) {
    FlavorTopology* found = topology(each.flavor);
    if (found && only && found != only) return nullptr;
    if (found) only = found;
  }
  return only;
}

bool Fleet::append_usage(const PodSetAssignment& pod_set, const Request& pod, std::vector<NodeUsage::Item>& items) {
  if (!pod_set.topology) return true;
  if (pod_set.topology->host_level()) {
    bool has_all = true;
    for (const DomainAssignment& domain : pod_set.topology->domains) {
      const Host* host = lookup(hosts_, domain.leaf());
      if (host) append_pods(host->slot, pod, domain.count, items);
      has_all = has_all && host;
    }
    return has_all;
  }
  FlavorTopology* own = topology(pod_set);
  if (!own || own->tree().topology().levels != pod_set.topology->levels) return true;
  for (const DomainAssignment& domain : pod_set.topology->domains) {
    const IdRange leaf = own->tree().leaves_under(domain.path);
    if (leaf.size() == 1) append_pods(own->slots()[leaf.first], pod, domain.count, items);
  }
  return true;
}

void Fleet::assign(SlotResource key, Amount amount, Occupancy occupancy) {
  if (key.resource == ResourceIds::pods) pods_of_slot_[key.slot] += amount;
  for (const auto& [topology, leaf] : leaves_of_slot_[key.slot]) {
    topology->room(occupancy).give(leaf, key.resource, -amount);
  }
}

void Fleet::assign(const NodeUsage& usage, int sign, Occupancy occupancy) {
  for (const auto& [key, amount] : usage) assign(key, amount * sign, occupancy);
}

bool Fleet::occupy_leaves(NodeId node, const PodSetAssignment& assigned, const Request& pod, int count) {
  if (assigned.topology && assigned.topology->host_level()) return false;
  const LeafRef* own =
      assigned.topology ? find_by(leaves_of_node_[node], &LeafRef::topology, topology(assigned)) : nullptr;
  bool is_seen = false;
  for (const LeafRef& each : leaves_of_node_[node]) {
    if (own && contains(leaves_of_slot_[own->topology->slots()[own->leaf]], each)) continue;
    each.topology->room(Occupancy::AsItIs).take(each.leaf, pod, count);
    if (!assigned.topology) each.topology->room(Occupancy::Emptied).take(each.leaf, pod, count);
    is_seen = true;
  }
  return is_seen;
}

bool Fleet::takes_from(SlotId slot, const FlavorTopology& topology, IdRange leaves) const {
  const LeafRef* found = find_by(leaves_of_slot_[slot], &LeafRef::topology, &topology);
  return found && found->leaf >= leaves.first && found->leaf < leaves.last &&
         topology.tree().leaves()[found->leaf].is_usable;
}

std::optional<NodeId> Fleet::node_named(std::string_view name) const {
  const auto found =
      std::ranges::lower_bound(nodes_, name, {}, [](const NamedNode& node) { return std::string_view(*node.name); });
  if (found == nodes_.end() || *found->name != name) return std::nullopt;
  return static_cast<NodeId>(found - nodes_.begin());
}

std::span<const NodeId> Fleet::nodes_of_host(std::string_view hostname) const {
  const Host* host = lookup(hosts_, hostname);
  return host ? std::span(host->nodes) : std::span<const NodeId>();
}

std::optional<LeafId> Fleet::leaf_of_host(const FlavorTopology& topology, std::string_view hostname) const {
  const Host* host = lookup(hosts_, hostname);
  const LeafRef* found = host ? find_by(leaves_of_slot_[host->slot], &LeafRef::topology, &topology) : nullptr;
  return found && topology.tree().leaves()[found->leaf].is_usable ? std::optional(found->leaf) : std::nullopt;
}

const ByName<std::vector<NodeId>>& Fleet::nodes_by_path(const std::vector<std::string>& levels) {
  const auto [place, is_new] = nodes_by_path_.try_emplace(levels);
  if (!is_new) return place->second;
  const Topology topology{levels};
  for (NodeId id = 0; id < nodes_.size(); ++id) {
    if (const auto path = path_of(*nodes_[id].node, topology)) place->second[*path].push_back(id);
  }
  return place->second;
}

}  // namespace berth::engine
