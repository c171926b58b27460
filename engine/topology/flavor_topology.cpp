#include "engine/topology/flavor_topology.h"

namespace berth::engine {

std::size_t index_limit(std::size_t domains) {
  constexpr std::size_t budget_bytes = std::size_t{64} << 20U;
  constexpr std::size_t ranking_entry_bytes = 64;
  constexpr std::size_t fewest = 16;
  constexpr std::size_t most = 256;
  return std::clamp(budget_bytes / ((sizeof(Capacity) + ranking_entry_bytes) * (domains + 1)), fewest, most);
}

FlavorTopology::FlavorTopology(const std::string& name, const ResourceFlavor& flavor, const Topology& topology,
                               std::span<const NamedNode> nodes, std::size_t resources)
    : name_(&name),
      flavor_(&flavor),
      nodes_(nodes),
      tree_(topology, flavor, nodes),
      as_it_is_(tree_.leaves().size(), resources),
      emptied_(as_it_is_) {}

std::vector<bool> FlavorTopology::eligible_leaves(const PodShapePtr& pod, IdRange allowed) const {
  if (!pod) return {};
  NodeFilter filter = pod->filter;
  filter.tolerate(flavor_->tolerations);
  const bool host_level = tree_.topology().host_level();
  std::vector<bool> eligible(tree_.leaves().size());
  const auto accepts = [&](NodeId id) {
    return filter.accepts_node(*nodes_[id].name, nodes_[id].node->labels, nodes_[id].node->taints);
  };
  for (LeafId leaf = allowed.first; leaf < allowed.last; ++leaf) {
    const auto& nodes = tree_.leaves()[leaf].nodes;
    eligible[leaf] =
        host_level ? accepts(nodes.front()) : filter.named_nodes.empty() || std::ranges::any_of(nodes, accepts);
  }
  return eligible;
}

CapacityIndex& FlavorTopology::index(const GangShape& shape, Occupancy occupancy) {
  const Room& counted = room(occupancy);
  const auto kept = std::ranges::find_if(indexes_, [&](const auto& index) { return index.serves(counted, shape); });
  if (kept != indexes_.end()) {
    indexes_.splice(indexes_.begin(), indexes_, kept);
    kept->catch_up();
    return *kept;
  }
  if (indexes_.size() >= index_limit(tree_.size())) indexes_.pop_back();
  return indexes_.emplace_front(tree_, counted, shape,
                                CapacityIndex::Eligibility{.worker = eligible_leaves(shape.worker, shape.leaves),
                                                           .leader = eligible_leaves(shape.leader, shape.leaves)});
}

}  // namespace berth::engine
