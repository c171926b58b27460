#include "engine/round/repair.h"

#include <map>
#include <numeric>

#include "engine/snapshot/what_if.h"

namespace berth::engine {
namespace {

bool is_full(std::string_view path, const Topology& topology) {
  return static_cast<std::size_t>(std::ranges::count(path, path_separator)) + 1 == topology.levels.size();
}

void merge(std::vector<DomainAssignment>& domains, const std::vector<DomainAssignment>& added) {
  for (const DomainAssignment& domain : added) {
    if (auto* shared = find_by(domains, &DomainAssignment::path, domain.path)) {
      shared->count += domain.count;
    } else {
      domains.push_back(domain);
    }
  }
  std::ranges::stable_sort(domains, path_less, &DomainAssignment::path);
}

void keep_off(NodeFilter& filter, const std::vector<DomainAssignment>& hosts) {
  Requirement elsewhere{.key = std::string(hostname_label), .test = Operator::NotIn};
  for (const DomainAssignment& host : hosts) elsewhere.values.emplace_back(host.leaf());
  if (!filter.affinity) filter.affinity.emplace(1);
  for (AffinityTerm& term : *filter.affinity) term.on_labels.push_back(elsewhere);
}

class Repairer {
 public:
  Repairer(const WorkloadSnapshot& holder, Fleet& fleet, bool balanced, const ClosedNodes* closed)
      : holder_(holder),
        workload_(*holder.workload),
        fleet_(fleet),
        balanced_(balanced),
        closed_(closed),
        taken_(fleet),
        repair_{.pod_sets = workload_.status.admission->pod_sets, .added = Placements(workload_.pod_sets().size())} {}

  std::optional<Repair> plan() {
    std::multimap<std::string_view, std::size_t> by_flavor;
    for (std::size_t i = 0; i < repair_.pod_sets.size(); ++i) {
      if (workload_.count(i) == 0 || !uses_any(repair_.pod_sets[i], workload_.status.run.unhealthy_nodes)) continue;
      const FlavorTopology* topology = fleet_.topology(repair_.pod_sets[i]);
      if (!topology || !topology->tree().topology().host_level()) return std::nullopt;
      by_flavor.emplace(topology->name(), i);
    }
    for (const auto& [flavor, pod_set] : in_placement_order(by_flavor)) {
      if (!repair(pod_set, *fleet_.topology(flavor))) return std::nullopt;
    }
    return std::move(repair_);
  }

 private:
  using Turns = std::vector<std::pair<std::string_view, std::size_t>>;

  /// The second member of a group has its turn right after the first.
  [[nodiscard]] Turns in_placement_order(const auto& by_flavor) const {
    Turns turns(by_flavor.begin(), by_flavor.end());
    std::ranges::stable_sort(turns, {}, [this](const auto& turn) {
      return std::pair(turn.first, std::min(turn.second, partner_of(turn.second).value_or(turn.second)));
    });
    return turns;
  }

  [[nodiscard]] std::optional<std::size_t> partner_of(std::size_t pod_set) const {
    for (const auto& unit : holder_.demand->units) {
      if (unit.size() == 2 && contains(unit, pod_set)) return unit[0] == pod_set ? unit[1] : unit[0];
    }
    return std::nullopt;
  }

  /// The domains of a pod set that are not on the failed node, with their full paths where those can be told.
  [[nodiscard]] std::vector<DomainAssignment> remaining(std::size_t pod_set, const FlavorTopology& topology) const {
    std::vector<DomainAssignment> domains;
    const auto& assignment = repair_.pod_sets[pod_set].topology;
    if (!assignment) return domains;
    const bool repaired = repair_.added[pod_set].topology != nullptr;
    for (const DomainAssignment& domain : assignment->domains) {
      if (!repaired && domain.leaf() == workload_.status.run.unhealthy_nodes.front()) continue;
      domains.push_back({.path = full_path(domain, *assignment, topology, fleet_).value_or(std::string(domain.leaf())),
                         .count = domain.count});
    }
    return domains;
  }

  /// The domain in which `missing` more pods complete a slice of the layer.
  static std::optional<IdRange> broken_slice(const std::vector<DomainAssignment>& domains, const DomainTree& tree,
                                             const SliceLayer& layer, int missing) {
    const auto level = tree.level_of(layer.level);
    if (!level) return std::nullopt;
    std::map<std::string_view, int, decltype(&path_less)> pods(path_less);
    for (const auto& [path, count] : domains) {
      if (is_full(path, tree.topology())) pods[path_prefix(path, *level)] += count;
    }
    for (const auto& [prefix, count] : pods) {
      if ((count + missing) % layer.size == 0) return tree.leaves_under(prefix);
    }
    return std::nullopt;
  }

  /// An empty range if the domain cannot be told.
  static IdRange required_domain(const std::vector<DomainAssignment>& domains, const DomainTree& tree,
                                 const std::string& key) {
    const auto level = tree.level_of(key);
    for (const DomainAssignment& domain : domains) {
      if (level && is_full(domain.path, tree.topology())) return tree.leaves_under(path_prefix(domain.path, *level));
    }
    return {};
  }

  /// Sets where the gang must stay, and drops the layers that a part of a slice cannot keep.
  void confine(Gang& gang, TopologyRequest& request, std::size_t pod_set) const {
    const DomainTree& tree = gang.topology->tree();
    auto domains = remaining(pod_set, *gang.topology);
    if (request.own_domain && gang.count % request.own_domain->size != 0) {
      gang.within = broken_slice(domains, tree, *request.own_domain, gang.count).value_or(IdRange());
      std::erase_if(request.layers, [&](const SliceLayer& layer) { return layer.size == request.own_domain->size; });
      request.own_domain.reset();
      request.unconstrained = true;
      if (gang.count % request.slice_size() != 0) gang.count = 0;
      return;
    }
    if (!domains.empty() && gang.count % request.slice_size() != 0) {
      const auto broken = std::find_if(request.layers.rbegin(), request.layers.rend(),
                                       [&](const SliceLayer& layer) { return gang.count % layer.size != 0; });
      gang.within = broken_slice(domains, tree, *broken, gang.count);
      if (!gang.within) {
        gang.count -= gang.count % request.slice_size();
        return;
      }
      const bool innermost_is_whole = broken != request.layers.rbegin();
      request.layers.erase(request.layers.begin(), request.layers.end() - (innermost_is_whole ? 1 : 0));
      return;
    }
    if (request.required.empty()) return;
    if (const auto partner = partner_of(pod_set); domains.empty() && partner) {
      if (fleet_.topology(repair_.pod_sets[*partner]) == gang.topology) domains = remaining(*partner, *gang.topology);
    }
    if (!domains.empty()) gang.within = required_domain(domains, tree, request.required);
  }

  bool repair(std::size_t pod_set, FlavorTopology& topology) {
    const auto pods = [](const std::vector<DomainAssignment>& domains) {
      return std::transform_reduce(domains.begin(), domains.end(), 0, std::plus(),
                                   std::mem_fn(&DomainAssignment::count));
    };
    TopologyAssignment& assignment = repair_.pod_sets[pod_set].topology.value();
    auto kept = remaining(pod_set, topology);
    const PodShapePtr pod = holder_.pod_shape(pod_set, workload_.status.checks);
    if (!pod) return false;

    // A node that the pod tolerates only for a while would soon be unhealthy in its turn.
    PodShape lasting = *pod;
    lasting.closed = closed_;
    lasting.filter.drop_temporary_tolerations();
    if (lasting.spread) keep_off(lasting.filter, kept);
    TopologyRequest request = workload_.pod_sets()[pod_set].topology;
    const bool was_explicit = request.is_explicit();
    Gang gang{.topology = &topology,
              .request = &request,
              .worker = std::make_shared<PodShape>(std::move(lasting)),
              .count = pods(assignment.domains) - pods(kept)};
    confine(gang, request, pod_set);
    if (gang.count == 0 || (was_explicit && !request.names_a_level() && request.unconstrained != true)) return false;

    auto placed = place(gang, Occupancy::AsItIs, balanced_);
    if (!placed) return false;
    const Placement& added = repair_.added[pod_set] = {
        .topology = &topology, .pod = pod, .leaves = std::move(placed->workers), .own_level = placed->own_level};
    taken_.assign(usage_of({added}), 1);
    assignment = added.to_assignment();
    merge(kept, assignment.domains);
    assignment.domains = std::move(kept);
    return true;
  }

  const WorkloadSnapshot& holder_;
  const Workload& workload_;
  Fleet& fleet_;
  bool balanced_;
  const ClosedNodes* closed_;
  WhatIf taken_;
  Repair repair_;
};

}  // namespace

std::optional<Repair> plan_repair(const WorkloadSnapshot& holder, Fleet& fleet, bool balanced,
                                  const ClosedNodes* closed) {
  return Repairer(holder, fleet, balanced, closed).plan();
}

std::optional<std::string> full_path(const DomainAssignment& domain, const TopologyAssignment& assignment,
                                     const FlavorTopology& topology, const Fleet& fleet) {
  const Topology& levels = topology.tree().topology();
  if (const auto leaf = fleet.leaf_of_host(topology, domain.leaf())) return topology.tree().leaves()[*leaf].path;
  if (assignment.path_levels == levels.levels && is_full(domain.path, levels)) return domain.path;
  const auto nodes = fleet.nodes_of_host(domain.leaf());
  return nodes.empty() ? std::nullopt : path_of(*fleet.nodes()[nodes.front()].node, levels);
}

}  // namespace berth::engine
