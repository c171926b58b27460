#include "engine/flavors/open_nodes.h"

namespace berth::engine {
namespace {

enum class Supply : std::uint8_t { Enough, OnlyWithClosedNodes, TooLittle };

Supply supply_for(Fleet& fleet, const PodShape& pod, int count, const ClosedNodes& closed, Occupancy occupancy) {
  std::int64_t on_open = 0;
  std::int64_t on_all = 0;
  for (NodeId id = 0; id < fleet.nodes().size() && on_open < count; ++id) {
    const auto& [name, node] = fleet.nodes()[id];
    const std::int64_t room = pod.at_most(fleet.node_room(occupancy).fit(id, pod.request));
    if (room == 0 || !node->usable() || !pod.filter.accepts_node(*name, node->labels, node->taints)) continue;
    on_all += room;
    on_open += closed.is_closed[id] ? 0 : room;
  }
  return on_open >= count ? Supply::Enough : on_all >= count ? Supply::OnlyWithClosedNodes : Supply::TooLittle;
}

/// Nothing if their labels contradict its own.
std::optional<PodShape> pod_in_its_flavors(const Attempt& attempt, const Assignment& assignment, std::size_t pod_set) {
  PodShape pod = *attempt.workload.demand->pod_sets[pod_set].pod;
  for (const Grant& grant : assignment.pod_sets[pod_set].grants) {
    if (!pod.filter.narrow(grant.offer->flavor->node_labels)) return std::nullopt;
    pod.filter.tolerate(grant.offer->flavor->tolerations);
  }
  return pod;
}

}  // namespace

std::optional<Obstacle> lack_of_open_nodes(const Attempt& attempt, const Assignment& assignment, std::size_t pod_set,
                                           const ClosedNodes& closed) {
  const int count = assignment.pod_sets[pod_set].count;
  const auto pod = pod_in_its_flavors(attempt, assignment, pod_set);
  if (!pod) return std::nullopt;

  // What is on the nodes is known only for the present, and only without victims.
  const bool is_for_now =
      assignment.mode == Mode::Fit && !attempt.starts_at && !attempt.site_to_itself && !attempt.workload.holds_in;
  const bool is_inside = !attempt.workload.demand->definition->reservation.empty();
  for (const Occupancy occupancy : {Occupancy::Emptied, Occupancy::AsItIs}) {
    if (occupancy == Occupancy::AsItIs && !is_for_now) break;
    const Supply supply = supply_for(attempt.snapshot.fleet(), *pod, count, closed, occupancy);
    if (supply != Supply::Enough && is_inside)
      return occupancy == Occupancy::Emptied ? Obstacle::NodesTooSmall : Obstacle::NodesInUse;
    if (supply == Supply::OnlyWithClosedNodes) return Obstacle::NodesReserved;
  }
  return std::nullopt;
}

bool open_nodes_are_full(const Attempt& attempt, const Assignment& assignment) {
  const ClosedNodes* closed = attempt.closed_nodes();
  for (std::size_t i = 0; closed && assignment.gangs.empty() && i < assignment.pod_sets.size(); ++i) {
    const auto pod = pod_in_its_flavors(attempt, assignment, i);
    if (pod && supply_for(attempt.snapshot.fleet(), *pod, assignment.pod_sets[i].count, *closed, Occupancy::AsItIs) !=
                   Supply::Enough)
      return true;
  }
  return false;
}

}  // namespace berth::engine
