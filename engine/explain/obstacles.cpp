#include "engine/explain/obstacles.h"

#include "engine/flavors/flavor_walk.h"
#include "engine/snapshot/what_if.h"

namespace berth::engine {
namespace {

std::string_view words_for(Mismatch mismatch) {
  switch (mismatch) {
    case Mismatch::NotAllowed: return "is not among the flavors that it may use";
    case Mismatch::NeedsTopologyRequest: return "has a topology, and the pods ask for none";
    case Mismatch::LacksTopology: return "has no topology";
    case Mismatch::LacksLevel: return "has a topology without the level that the pods ask for";
    case Mismatch::OtherNodes: return "has none of the nodes that the pods name";
    case Mismatch::Taint: return "has a taint that the pods do not tolerate";
    default: return "has labels that the pods' selector or affinity rules out";
  }
}

/// Completes "3 nodes excluded by …"; empty if the pods may use the node.
std::string exclusion(const NamedNode& named, const NodeFilter& filter, bool host_level) {
  const auto& [name, node] = named;
  if (!node->ready) return "not being ready";
  if (node->unschedulable) return "a cordon";
  if (!host_level) return "";
  for (const Taint& taint : node->taints) {
    if (bars(taint, filter.tolerations)) return formatted("the taint {}", taint.key);
  }
  if (!NodeFilter{.selector = filter.selector}.accepts_node(*name, node->labels, {})) return "its nodeSelector";
  return filter.accepts_node(*name, node->labels, {}) ? "" : "its affinity";
}

class ObstacleFinder {
 public:
  ObstacleFinder(const Attempt& attempt, const NameFilter& names, Explanation& into)
      : snapshot_(attempt.snapshot),
        waiter_(attempt.workload),
        queue_(attempt.queue),
        option_(attempt.option ? attempt.option->name : ""),
        names_(names),
        into_(into) {}

  void add_uncovered() {
    if (snapshot_.configuration().resources.ignore_undeclared) return;
    for (const Demand::PodSet& pod_set : waiter_.demand->pod_sets) {
      for (const auto& [resource, amount] : pod_set.quota) {
        if (amount == 0 || queue_.covers(resource)) continue;
        const std::string& name = snapshot_.resources().name(resource);
        say(formatted("it needs {} {} for each pod, and ClusterQueue {} has no quota for {}",
                      format_amount(name, amount), name, queue_.name, name));
      }
    }
  }

  void add_flavor(const FlavorNote& note) {
    if (note.mismatch == Mismatch::NotAllowed && !option_.empty()) return;
    if (note.mismatch) say(formatted("flavor {} {}", *note.offer->name, words_for(*note.mismatch)));
    for (const auto& [pair, wanted] : note.shortages) add_shortfall(*note.offer->name, pair, wanted);
  }

  void add_gang(const Gang& gang, Occupancy occupancy) {
    const DomainTree& tree = gang.topology->tree();
    Explanation::Misfit misfit{.option = option_,
                               .flavor = gang.topology->name(),
                               .needed = gang.count,
                               .when_empty = occupancy == Occupancy::Emptied,
                               .excluded = excluded_nodes(gang)};
    const bool has_nodes = std::ranges::any_of(tree.leaves(), &DomainTree::Leaf::is_usable);
    std::string words =
        has_nodes ? "the slices do not lie below each other and the level asked for" : "it has no usable node";
    if (const auto search = has_nodes ? resolve(gang) : std::nullopt) words = measure(gang, *search, occupancy, misfit);
    if (misfit.holder_count > 0) words += formatted("; in use by {}", some_of(misfit.holders, misfit.holder_count));
    for (const auto& [cause, count] : misfit.excluded)
      words += formatted("; {} excluded by {}", counted(count, "node"), cause);
    if (say(formatted("flavor {}: {}", misfit.flavor, words))) into_.misfits.push_back(std::move(misfit));
  }

 private:
  /// Returns false if it has been said already.
  bool say(std::string line) {
    if (!option_.empty()) line.insert(0, formatted("option {}, ", option_));
    if (contains(into_.details, line)) return false;
    into_.details.push_back(std::move(line));
    return true;
  }

  void add_shortfall(const std::string& flavor, PairId pair, Amount wanted) {
    const std::string& resource = snapshot_.resources().name(queue_.tree->pairs[pair].resource);
    const auto text = [&](Amount amount) { return format_amount(resource, amount); };
    const Amount ceiling = queue_.cells[pair].ceiling;
    Explanation::Shortfall lack{.option = option_,
                                .flavor = flavor,
                                .resource = resource,
                                .needed = text(wanted),
                                .free = text(queue_.available(pair)),
                                .most = text(ceiling)};

    const auto holders = wanted > ceiling ? std::vector<const WorkloadSnapshot*>() : holders_of(pair);
    std::vector<std::string> names;
    for (const WorkloadSnapshot* holder : std::span(holders).first(std::min(holders.size(), most_named))) {
      lack.holders.push_back({.workload = names_.name_of(*holder->workload),
                              .cluster_queue = std::string(holder->holds_in->name),
                              .amount = text(holder->charge[pair])});
      names.push_back(formatted("{} ({}{})", lack.holders.back().workload, lack.holders.back().amount,
                                holder->holds_in == &queue_ ? "" : formatted(", in {}", holder->holds_in->name)));
    }
    lack.holder_count = std::ssize(holders);
    const std::string has =
        wanted > ceiling ? formatted("can never have more than {}", lack.most) : formatted("has {} free", lack.free);
    if (say(formatted("flavor {}: it needs {} {}, and the queue {}{}", flavor, lack.needed, resource, has,
                      names.empty() ? "" : formatted("; held by {}", some_of(names, lack.holder_count))))) {
      into_.shortfalls.push_back(std::move(lack));
    }
  }

  /// The largest first. What another queue uses of the quota that it keeps for itself is of no use to this one.
  [[nodiscard]] std::vector<const WorkloadSnapshot*> holders_of(PairId pair) const {
    std::vector<const WorkloadSnapshot*> holders;
    for (const ClusterQueueSnapshot* queue : queue_.tree->queues) {
      if (queue != &queue_ && queue->cells[pair].used <= queue->cells[pair].kept) continue;
      std::ranges::copy_if(queue->holders, std::back_inserter(holders),
                           [&](const WorkloadSnapshot* each) { return each != &waiter_ && each->charge[pair] > 0; });
    }
    std::ranges::sort(holders, {}, [pair](const WorkloadSnapshot* each) {
      return std::pair(-each->charge[pair], each->workload->id);
    });
    return holders;
  }

  std::string measure(const Gang& gang, const Search& search, Occupancy occupancy, Explanation::Misfit& misfit) {
    const DomainTree& tree = gang.topology->tree();
    CapacityIndex& index = gang.topology->index(search.shape, occupancy);
    IdRange leaves = search.shape.leaves;
    misfit.room = index.total_slices();
    misfit.needed = search.slices;
    misfit.slice_size = search.shape.slicing.size();
    if (search.required) {
      const auto& ranking = index.ranking(search.start);
      misfit.level = tree.topology().levels[search.start];
      misfit.room = ranking.empty() ? 0 : ranking.rbegin()->slices;
      if (misfit.room > 0) {
        leaves = tree.leaves_in(ranking.lower_bound({.slices = misfit.room})->domain, search.start);
        misfit.domain = path_prefix(tree.leaves()[leaves.first].path, search.start);
      }
    }
    if (!misfit.when_empty) name_holders(*gang.topology, leaves, misfit);
    const std::string best = misfit.domain.empty() ? "" : formatted(", {},", misfit.domain);
    return formatted("{} room for {} of {}{}{}",
                     search.required ? formatted("the best {}{} has", misfit.level, best) : "all nodes together have",
                     misfit.room, counted(misfit.needed, misfit.slice_size == 1 ? "pod" : "slice"),
                     misfit.slice_size == 1 ? "" : formatted(" of {}", misfit.slice_size),
                     misfit.when_empty ? ", even when empty" : "");
  }

  void name_holders(FlavorTopology& topology, IdRange leaves, Explanation::Misfit& misfit) {
    std::map<WorkloadId, const Workload*> found;
    for (const auto& [uid, holder] : snapshot_.holders()) {
      const auto is_there = [&](const NodeUsage::Item& item) {
        return snapshot_.fleet().takes_from(item.key.slot, topology, leaves);
      };
      if (holder != waiter_.workload && std::ranges::any_of(snapshot_.of(holder->id).node_usage, is_there)) {
        found.emplace(holder->id, holder);
      }
    }
    misfit.holder_count = std::ssize(found);
    for (const auto& [id, holder] : found) {
      if (misfit.holders.size() < most_named) misfit.holders.push_back(names_.name_of(*holder));
    }
  }

  /// Of the nodes that have the flavor's labels.
  [[nodiscard]] std::map<std::string, std::int64_t> excluded_nodes(const Gang& gang) const {
    const ResourceFlavor& flavor = snapshot_.objects().flavors.at(gang.topology->name());
    const Topology& topology = gang.topology->tree().topology();
    NodeFilter filter = gang.worker->filter;
    filter.tolerate(flavor.tolerations);
    std::map<std::string, std::int64_t> excluded;
    for (const NamedNode& named : snapshot_.fleet().nodes()) {
      if (!NodeFilter{.selector = flavor.node_labels}.accepts_node(*named.name, named.node->labels, {})) continue;
      std::string cause = path_of(*named.node, topology) ? exclusion(named, filter, topology.host_level())
                                                         : "lacking a label of the Topology";
      const auto id = static_cast<NodeId>(&named - snapshot_.fleet().nodes().data());
      if (cause.empty() && gang.worker->closed && gang.worker->closed->is_closed[id]) cause = "a NodeReservation";
      if (!cause.empty()) ++excluded[cause];
    }
    return excluded;
  }

  Snapshot& snapshot_;
  const WorkloadSnapshot& waiter_;
  const ClusterQueueSnapshot& queue_;
  std::string option_;
  const NameFilter& names_;
  Explanation& into_;
};

}  // namespace

Assignment explain_obstacles(Attempt attempt, std::span<const int> counts, const NameFilter& names, Explanation& into) {
  ObstacleFinder finder(attempt, names, into);
  finder.add_uncovered();
  Assignment last;
  const auto assign = [&](Attempt each) {
    std::vector<FlavorNote> notes;
    each.notes = &notes;
    last = assign_flavors(each, counts);
    for (const FlavorNote& note : notes) finder.add_flavor(note);
    if (last.mode == Mode::Fit || last.obstacle < Obstacle::NodesTooSmall) return last;
    const Occupancy occupancy = last.obstacle == Obstacle::NodesTooSmall ? Occupancy::Emptied : Occupancy::AsItIs;
    last.gangs.inspect_failure(occupancy, [&](const GangPlan::Step& step) { finder.add_gang(step.gang, occupancy); });
    return last;
  };
  walk_flavors(attempt, assign, attempt.site_to_itself ? Mode::Preempt : Mode::Fit);
  return last;
}

void explain_attempts(Snapshot& snapshot, const WorkloadSnapshot& waiter, const NameFilter& names, Explanation& into) {
  WhatIf without_siblings(snapshot.fleet());
  without_siblings.take_out(waiter);
  const std::vector<int> counts = waiter.workload->counts();
  for (const Attempt& attempt : attempts_of(snapshot, waiter)) explain_obstacles(attempt, counts, names, into);
}

}  // namespace berth::engine
