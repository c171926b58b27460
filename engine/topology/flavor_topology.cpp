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
                               const std::vector<NamedNode>& nodes, std::size_t resources)
    : name_(&name),
      flavor_(&flavor),
      nodes_(nodes),
      tree_(topology, flavor, nodes),
      as_it_is_(tree_.leaves().size(), resources),
      emptied_(as_it_is_) {}

NodeFilter FlavorTopology::filter_of(const PodShape& pod) const {
  NodeFilter filter = pod.filter;
  filter.tolerate(flavor_->tolerations);
  return filter;
}

bool FlavorTopology::is_eligible(LeafId leaf, const NodeFilter& filter) const {
  const auto accepts = [&](NodeId id) {
    return filter.accepts_node(*nodes_[id].name, nodes_[id].node->labels, nodes_[id].node->taints);
  };
  const DomainTree::Leaf& own = tree_.leaves()[leaf];
  return tree_.topology().host_level() ? own.is_usable && accepts(own.nodes.front())
                                       : filter.named_nodes.empty() || std::ranges::any_of(own.nodes, accepts);
}

std::vector<bool> FlavorTopology::eligible_leaves(const PodShapePtr& pod, IdRange allowed) const {
  if (!pod) return {};
  const NodeFilter filter = filter_of(*pod);
  std::vector<bool> eligible(tree_.leaves().size());
  for (LeafId leaf = allowed.first; leaf < allowed.last; ++leaf) eligible[leaf] = is_eligible(leaf, filter);
  return eligible;
}

void FlavorTopology::follow_leaf(LeafId leaf) {
  tree_.set_usable(leaf, nodes_[tree_.leaves()[leaf].nodes.front()].node->usable());
  for (CapacityIndex& index : indexes_) {
    const GangShape& shape = index.shape();
    const auto takes = [&](const PodShapePtr& pod) {
      return pod && leaf >= shape.leaves.first && leaf < shape.leaves.last && is_eligible(leaf, filter_of(*pod));
    };
    index.set_eligible(leaf, takes(shape.worker), takes(shape.leader));
  }
  as_it_is_.touch(leaf);
  emptied_.touch(leaf);
}

void FlavorTopology::renumber_nodes(Renumbering change) {
  tree_.renumber_nodes(change);
  indexes_.clear();
}

LeafId FlavorTopology::insert_host(std::string path, NodeId node, SlotId slot) {
  const LeafId leaf =
      tree_.insert({.path = std::move(path), .nodes = {node}, .is_usable = nodes_[node].node->usable()});
  slots_.insert(slots_.begin() + leaf, slot);
  as_it_is_.insert(leaf);
  emptied_.insert(leaf);
  return leaf;
}

void FlavorTopology::erase_host(LeafId leaf) {
  tree_.erase(leaf);
  slots_.erase(slots_.begin() + leaf);
  as_it_is_.erase(leaf);
  emptied_.erase(leaf);
}

/// Where jobs differ a little in what they ask for, building an index for each would cost jobs times nodes.
FlavorTopology::Indexes::iterator FlavorTopology::index_to_reuse(const GangShape& shape, Occupancy occupancy) {
  // What the open nodes of a leaf could hold does not show in its row.
  if (indexes_.size() < few_indexes || (shape.worker->closed && !tree_.has_one_node_in_each_leaf()))
    return indexes_.end();
  RoomKinds& kinds = occupancy == Occupancy::Emptied ? kinds_emptied_ : kinds_as_it_is_;
  return std::ranges::find_if(indexes_, [&](const CapacityIndex& index) {
    return index.counts(room(occupancy)) && index.shape().differs_only_in_request(shape) &&
           kinds.fit_alike(index.shape().worker->request, shape.worker->request);
  });
}

CapacityIndex& FlavorTopology::index(const GangShape& shape, Occupancy occupancy) {
  const Room& counted = room(occupancy);
  const auto own = std::ranges::find_if(
      indexes_, [&](const CapacityIndex& index) { return index.counts(counted) && index.shape() == shape; });
  if (const auto kept = own != indexes_.end() ? own : index_to_reuse(shape, occupancy); kept != indexes_.end()) {
    indexes_.splice(indexes_.begin(), indexes_, kept);
    kept->catch_up();
    if (kept != own) kept->take_over(shape);
    return *kept;
  }
  if (indexes_.size() >= index_limit(tree_.size())) indexes_.pop_back();
  return indexes_.emplace_front(tree_, counted, shape,
                                CapacityIndex::Eligibility{.worker = eligible_leaves(shape.worker, shape.leaves),
                                                           .leader = eligible_leaves(shape.leader, shape.leaves)});
}

}  // namespace berth::engine
