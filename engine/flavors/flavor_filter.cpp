#include "engine/flavors/flavor_filter.h"

namespace berth::engine {
namespace {

bool has_levels(const DomainTree& tree, const TopologyRequest& request) {
  const auto has = [&](const std::string& key) { return key.empty() || tree.level_of(key); };
  return (request.names_a_level() || request.unconstrained == true) && has(request.required) &&
         has(request.preferred) &&
         std::ranges::all_of(request.layers, [&](const SliceLayer& layer) { return has(layer.level); });
}

std::optional<Mismatch> topology_mismatch(const TopologyRequest& request, const Demand::PodSet& demand,
                                          const ClusterQueueSnapshot& queue, const GroupSnapshot& group,
                                          const Offer& offer) {
  if (request.own_domain && offer.topology && !offer.topology->tree().level_of(request.own_domain->level))
    return Mismatch::LacksLevel;
  if (!request.is_explicit()) {
    if (offer.topology && !queue.all_flavors_have_topology) return Mismatch::NeedsTopologyRequest;
  } else if (offer.topology) {
    if (!has_levels(offer.topology->tree(), request)) return Mismatch::LacksLevel;
  } else if (std::ranges::any_of(group.resources, [&](ResourceId resource) { return demand.raw.has(resource); })) {
    return Mismatch::LacksTopology;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Mismatch> mismatch(const PodSet& pod_set, const Demand::PodSet& demand, const ClusterQueueSnapshot& queue,
                                 const GroupSnapshot& group, const Offer& offer) {
  if (const auto found = topology_mismatch(pod_set.topology, demand, queue, group, offer)) return found;
  const NodeFilter& filter = pod_set.pod.filter;
  for (const Taint& taint : offer.flavor->node_taints) {
    if (bars(taint, filter.tolerations) && bars(taint, offer.flavor->tolerations)) return Mismatch::Taint;
  }
  if (!filter.accepts_flavor_labels(offer.flavor->node_labels)) return Mismatch::Labels;
  return std::nullopt;
}

bool has_a_named_node(const NodeFilter& filter, const Offer& offer, const Fleet& fleet) {
  const auto is_of_flavor = [&](NodeId id) {
    return std::ranges::includes(fleet.nodes()[id].node->labels, offer.flavor->node_labels);
  };
  return std::ranges::any_of(filter.named_nodes, [&](const std::string& name) {
    const auto node = fleet.node_named(name);
    return (node && is_of_flavor(*node)) || std::ranges::any_of(fleet.nodes_of_host(name), is_of_flavor);
  });
}

}  // namespace berth::engine
