#include "engine/binding/binder.h"

#include "engine/lifecycle/pods.h"
#include "engine/lifecycle/tasks.h"

namespace berth::engine {
namespace {

using Prospect = Binder::Prospect;

/// The worst prospect of the runs of pods that have the same key.
Prospect for_each_run(std::span<Pod> pods, const auto& key_of, const auto& place_run) {
  Prospect prospect = Prospect::Now;
  for (auto first = pods.begin(); first != pods.end();) {
    const auto last = std::find_if(first, pods.end(), [&](const Pod& pod) { return key_of(pod) != key_of(*first); });
    prospect = std::min(prospect, place_run(std::span(first, last)));
    first = last;
  }
  return prospect;
}

/// Those that have one of its pods if they are to spread, and those whose taint it has tolerated for long enough.
std::set<std::string_view> nodes_to_avoid(const Workload& workload, std::size_t pod_set, const PodShape& shape,
                                          Time now) {
  std::set<std::string_view> nodes;
  for (const Pod& pod : workload.status.run.pods) {
    if (shape.spread && pod.pod_set == pod_set && pod.takes_room()) nodes.insert(pod.node);
  }
  for (const auto& [place, until] : workload.status.run.tolerated_until) {
    if (place.first == pod_set && until <= now) nodes.insert(place.second);
  }
  return nodes;
}

std::int64_t room_on(const Room& room, const std::vector<NodeId>& nodes, const PodShape& shape) {
  std::int64_t pods = 0;
  for (const NodeId node : nodes) pods += shape.at_most(room.fit(node, shape.request));
  return pods;
}

}  // namespace

Prospect Binder::find_nodes(const Workload& workload, std::vector<Pod>& pods, const ClosedNodes* closed) {
  if (fleet_.nodes().empty()) return Prospect::Now;
  closed_ = closed;
  const std::size_t mark = taken_.size();
  // Pods that are tied to a domain have less choice, so they choose first.
  std::ranges::stable_partition(pods, [](const Pod& pod) { return !pod.domain.empty(); });
  const Prospect prospect =
      for_each_run(pods, std::mem_fn(&Pod::pod_set), [&](std::span<Pod> run) { return place_pod_set(workload, run); });
  if (prospect != Prospect::Later) give_back(mark);
  return prospect;
}

bool Binder::could_bind_to_any(const Workload& workload, std::vector<Pod> pods) {
  const std::size_t mark = taken_.size();
  const Prospect prospect = find_nodes(workload, pods, nullptr);
  give_back(mark);
  return prospect != Prospect::Never;
}

void Binder::take(NodeId node, const Request& pod, std::int64_t count) {
  room_.take(node, pod, count);
  taken_.push_back({.node = node, .pod = &pod, .count = count});
}

void Binder::give_back(std::size_t mark) {
  for (; taken_.size() > mark; taken_.pop_back())
    room_.take(taken_.back().node, *taken_.back().pod, -taken_.back().count);
}

/// With all that narrows its nodes. Nothing if that contradicts itself.
std::optional<PodShape> Binder::shape_of(const Workload& workload, std::size_t pod_set, const ClosedNodes* closed) {
  auto filter = launch_filter(workload, pod_set, state_.objects());
  if (!filter) return std::nullopt;
  const PodShape& own = *state_.snapshot().of(workload.id).demand->pod_sets[pod_set].pod;
  return PodShape{.request = own.request, .filter = std::move(*filter), .spread = own.spread, .closed = closed};
}

bool Binder::might_bind(const Workload& workload, const ClosedNodes* closed) {
  for (std::size_t i = 0; i < workload.pod_sets().size(); ++i) {
    if (fleet_.nodes().empty() || workload.status.admission->pod_sets[i].topology) return true;
    const auto shape = shape_of(workload, i, closed);
    if (shape && !fleet_.node_index(*shape).tightest().empty()) return true;
  }
  return false;
}

/// By the levels stored with the assignment. Without one, all nodes are in the domain "".
Binder::Nodes Binder::nodes_in(const std::optional<TopologyAssignment>& topology, const std::string& domain) {
  if (!topology) return IdRange{.first = 0, .last = static_cast<NodeId>(fleet_.nodes().size())}.ids();
  if (topology->host_level()) {
    const auto nodes = fleet_.nodes_of_host(leaf_of_path(domain));
    return domain.empty() ? Nodes() : Nodes(nodes.begin(), nodes.end());
  }
  const Nodes* nodes = lookup(fleet_.nodes_by_path(topology->levels), domain);
  return nodes ? *nodes : Nodes();
}

/// A few among which place() chooses as it would among all.
Binder::Nodes Binder::best_nodes(const PodShape& shape, std::size_t pods, const Avoided& avoided) {
  NodeIndex& index = fleet_.node_index(shape);
  Nodes nodes;
  const auto add = [&](NodeId node) {
    if (index.is_eligible(node) && !avoided.contains(*fleet_.nodes()[node].name)) nodes.push_back(node);
  };
  for (auto next = index.tightest().begin(); next != index.tightest().end() && nodes.size() < pods; ++next)
    add(next->second);
  if (room_on(room_, nodes, shape) < static_cast<std::int64_t>(pods)) {
    // Those that it has now may come again, and each of the others is good for one pod at least.
    const std::size_t enough = 2 * nodes.size() + pods;
    if (cares_) {
      for (auto next = index.nearest().begin(); next != index.nearest().end() && nodes.size() < enough; ++next)
        add(next->second);
    }
    for (NodeId node = 0; !cares_ && node < fleet_.nodes().size() && nodes.size() < enough; ++node) add(node);
  }
  std::ranges::sort(nodes);
  nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
  return nodes;
}

Prospect Binder::place_pod_set(const Workload& workload, std::span<Pod> pods) {
  const std::size_t pod_set = pods.front().pod_set;
  const auto shape = shape_of(workload, pod_set, closed_);
  if (!shape) return Prospect::Never;
  // What is taken for the pods refers to this one, which outlasts the binder.
  const PodShape& lasting = *state_.snapshot().of(workload.id).demand->pod_sets[pod_set].pod;
  const Avoided avoided = nodes_to_avoid(workload, pod_set, *shape, state_.now());
  const auto& topology = workload.status.admission->pod_sets[pod_set].topology;
  if (!topology && !workload.pod_sets()[pod_set].topology.own_domain)
    return place(pods, lasting, best_nodes(*shape, pods.size(), avoided));

  return for_each_run(pods, std::mem_fn(&Pod::domain), [&](std::span<Pod> run) {
    Nodes eligible = nodes_in(topology, run.front().domain);
    std::erase_if(eligible, [&](NodeId id) {
      const auto& [name, node] = fleet_.nodes()[id];
      return !node->usable() || (closed_ && closed_->is_closed[id]) || avoided.contains(*name) ||
             !shape->filter.accepts_node(*name, node->labels, node->taints);
    });
    return topology ? place(run, lasting, eligible) : place_replicas_apart(workload, run, lasting, eligible);
  });
}

/// Without a Topology, a label of the nodes makes the domains. A replica joins its pods, or takes the tightest free
/// one.
Prospect Binder::place_replicas_apart(const Workload& workload, std::span<Pod> pods, const PodShape& shape,
                                      const Nodes& nodes) {
  const std::size_t pod_set = pods.front().pod_set;
  const SliceLayer& own = workload.pod_sets()[pod_set].topology.own_domain.value();
  const auto domain_of = [&](NodeId node) { return lookup(fleet_.nodes()[node].node->labels, own.level); };
  const auto replica_of = [&](const Pod& pod) { return index_and_replica(workload, pod).second; };
  ByName<Nodes> domains;
  for (const NodeId node : nodes) {
    if (const std::string* domain = domain_of(node)) domains[*domain].push_back(node);
  }
  std::set<std::string_view> taken;
  for (NodeId node = 0; node < fleet_.nodes().size(); ++node) {
    if (room_.is_marked(node) && domain_of(node)) taken.insert(*domain_of(node));
  }
  std::map<int, std::string> homes;
  for (const Pod& pod : workload.status.run.pods) {
    const auto node = pod.pod_set == pod_set && pod.takes_room() ? fleet_.node_named(pod.node) : std::nullopt;
    if (node && domain_of(*node)) homes[replica_of(pod)] = *domain_of(*node);
  }
  std::multimap<std::int64_t, const Nodes*> free;
  std::int64_t large_enough = 0;
  for (const auto& [name, members] : domains) {
    if (!taken.contains(name)) free.emplace(room_on(room_, members, shape), &members);
    large_enough += room_on(fleet_.node_room(Occupancy::Emptied), members, shape) >= own.size ? 1 : 0;
  }
  return for_each_run(pods, replica_of, [&](std::span<Pod> run) {
    if (const std::string* home = lookup(homes, replica_of(run.front()))) return place(run, shape, domains[*home]);
    const auto tightest = free.lower_bound(own.size);
    --large_enough;
    if (tightest == free.end()) return large_enough < 0 ? Prospect::Never : Prospect::Later;
    return place(run, shape, *free.extract(tightest).mapped());
  });
}

/// The tightest node first.
Prospect Binder::place(std::span<Pod> pods, const PodShape& shape, const Nodes& nodes) {
  std::vector<std::pair<std::int64_t, NodeId>> open;
  for (const NodeId node : nodes) {
    if (const std::int64_t fit = room_.fit(node, shape.request); fit > 0) open.emplace_back(fit, node);
  }
  const auto enough = open.begin() + std::min(std::ssize(open), std::ssize(pods));
  std::ranges::partial_sort(open, enough);

  std::map<NodeId, std::int64_t> placed;
  for (auto next = open.begin(); next != enough && !pods.empty(); ++next) {
    const auto count = std::min(static_cast<std::size_t>(shape.at_most(next->first)), pods.size());
    for (Pod& pod : pods.first(count)) pod.node = *fleet_.nodes()[next->second].name;
    take(next->second, shape.request, placed[next->second] = static_cast<std::int64_t>(count));
    pods = pods.subspan(count);
  }
  return pods.empty() ? Prospect::Now : set_aside(std::ssize(pods), shape, nodes, placed);
}

/// Takes room that is still in use, on the nodes that are nearest to having it free.
Prospect Binder::set_aside(std::int64_t count, const PodShape& shape, Nodes nodes,
                           std::map<NodeId, std::int64_t>& placed) {
  const Request& request = shape.request;
  std::ranges::stable_sort(nodes, std::greater(), [&](NodeId node) { return nearness(room_, node, request); });
  for (const NodeId node : nodes) {
    const std::int64_t more =
        std::min(count, shape.at_most(fleet_.node_room(Occupancy::Emptied).fit(node, request)) - placed[node]);
    take(node, request, more);
    count -= more;
    if (count == 0) return Prospect::Later;
  }
  return Prospect::Never;
}

}  // namespace berth::engine
