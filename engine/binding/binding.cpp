#include "engine/binding/binding.h"

#include <map>

#include "base/ensure.h"
#include "engine/binding/early_starts.h"
#include "engine/lifecycle/pods.h"
#include "engine/lifecycle/tasks.h"
#include "engine/lifecycle/transitions.h"
#include "engine/model/time_limits.h"

namespace berth::engine {
namespace {

/// The pods that a pod set lacks, each with the domain of its rank.
std::vector<Pod> missing_pods(const Workload& workload, std::size_t pod_set, Time now) {
  const Admission& admission = *workload.status.admission;
  const auto& topology = admission.pod_sets[pod_set].topology;
  Timer timer(now);
  std::vector<Pod> missing = pods_to_start(workload, pod_set, timer);
  if (!topology) return missing;

  const auto key = [&](std::string_view path) { return topology->host_level() ? leaf_of_path(path) : path; };
  std::map<std::string_view, int> staying;
  for (const Pod& pod : workload.status.run.pods) {
    if (pod.pod_set == pod_set && !std::ranges::binary_search(missing, pod.rank, {}, &Pod::rank))
      ++staying[key(pod.domain)];
  }

  auto next = missing.begin();
  for (const auto& [path, count] : topology->domains) {
    for (int spare = count - staying[key(path)]; spare > 0 && next != missing.end(); --spare) (next++)->domain = path;
  }
  return missing;
}

/// Finds nodes for gangs. What it takes for a gang that has to wait stays taken until it goes out of scope.
class Binder {
 public:
  explicit Binder(State& state)
      : state_(state), fleet_(state.snapshot().fleet()), room_(fleet_.node_room(Occupancy::AsItIs)) {}
  Binder(const Binder&) = delete;
  Binder& operator=(const Binder&) = delete;
  ~Binder() { give_back(0); }

  /// From worst to best.
  enum class Prospect : std::uint8_t { Never, Later, Now };

  /// The pods have their nodes only if the prospect is Now, and then no room is left taken for them.
  Prospect find_nodes(const Workload& workload, std::vector<Pod>& pods, const ClosedNodes* closed) {
    if (fleet_.nodes().empty()) return Prospect::Now;
    closed_ = closed;
    const std::size_t mark = taken_.size();
    Prospect prospect = Prospect::Now;
    // Pods that are tied to a domain have less choice, so they choose first.
    std::ranges::stable_partition(pods, [](const Pod& pod) { return !pod.domain.empty(); });
    for (auto first = pods.begin(); first != pods.end();) {
      const auto last = std::find_if(first, pods.end(), [&](const Pod& pod) { return pod.pod_set != first->pod_set; });
      prospect = std::min(prospect, place_pod_set(workload, {first, last}));
      first = last;
    }
    if (prospect != Prospect::Later) give_back(mark);
    return prospect;
  }

  /// Whether it would ever bind if no node were set aside.
  bool could_bind_to_any(const Workload& workload, std::vector<Pod> pods) {
    const std::size_t mark = taken_.size();
    const Prospect prospect = find_nodes(workload, pods, nullptr);
    give_back(mark);
    return prospect != Prospect::Never;
  }

 private:
  struct Taken {
    NodeId node;
    const Request* pod;
    std::int64_t count;
  };

  void take(NodeId node, const Request& pod, std::int64_t count) {
    room_.take(node, pod, count);
    taken_.push_back({.node = node, .pod = &pod, .count = count});
  }

  void give_back(std::size_t mark) {
    for (; taken_.size() > mark; taken_.pop_back())
      room_.take(taken_.back().node, *taken_.back().pod, -taken_.back().count);
  }

  /// The nodes of each domain, by the levels stored with the assignment. Without one, all nodes are in the domain "".
  [[nodiscard]] ByName<std::vector<NodeId>> nodes_by_domain(const std::optional<TopologyAssignment>& topology) const {
    ByName<std::vector<NodeId>> nodes;
    const IdRange all{.first = 0, .last = static_cast<NodeId>(fleet_.nodes().size())};
    if (!topology) {
      nodes[""] = all.ids();
    } else if (topology->host_level()) {
      for (const DomainAssignment& domain : topology->domains) {
        std::ranges::copy(fleet_.nodes_of_host(domain.leaf()), std::back_inserter(nodes[domain.path]));
      }
    } else {
      const Topology levels{topology->levels};
      for (const NodeId id : all.ids()) {
        if (const auto path = path_of(*fleet_.nodes()[id].node, levels)) nodes[*path].push_back(id);
      }
    }
    return nodes;
  }

  Prospect place_pod_set(const Workload& workload, std::span<Pod> pods) {
    const std::size_t pod_set = pods.front().pod_set;
    const auto filter = launch_filter(workload, pod_set, state_.objects());
    if (!filter) return Prospect::Never;
    const PodShape& shape = *state_.snapshot().of(workload.id).demand->pod_sets[pod_set].pod;
    std::set<std::string_view> occupied;
    for (const Pod& pod : workload.status.run.pods) {
      if (shape.spread && pod.pod_set == pod_set && pod.takes_room()) occupied.insert(pod.node);
    }
    auto nodes = nodes_by_domain(workload.status.admission->pod_sets[pod_set].topology);

    Prospect prospect = Prospect::Now;
    for (auto first = pods.begin(); first != pods.end();) {
      const auto last = std::find_if(first, pods.end(), [&](const Pod& pod) { return pod.domain != first->domain; });
      std::vector<NodeId>& eligible = nodes[first->domain];
      std::erase_if(eligible, [&](NodeId id) {
        const auto& [name, node] = fleet_.nodes()[id];
        return !node->usable() || (closed_ && closed_->is_closed[id]) || occupied.contains(*name) ||
               !filter->accepts_node(*name, node->labels, node->taints);
      });
      prospect = std::min(prospect, place({first, last}, shape, eligible));
      first = last;
    }
    return prospect;
  }

  /// The tightest node first.
  Prospect place(std::span<Pod> pods, const PodShape& shape, const std::vector<NodeId>& nodes) {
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
  Prospect set_aside(std::int64_t count, const PodShape& shape, std::vector<NodeId> nodes,
                     std::map<NodeId, std::int64_t>& placed) {
    const Request& request = shape.request;
    std::ranges::stable_sort(nodes, std::greater(), [&](NodeId node) {
      double nearness = 1;
      for (const auto& [resource, amount] : request) {
        nearness = std::min(nearness, static_cast<double>(room_.free(node, resource)) / static_cast<double>(amount));
      }
      return nearness;
    });
    for (const NodeId node : nodes) {
      const std::int64_t more =
          std::min(count, shape.at_most(fleet_.node_room(Occupancy::Emptied).fit(node, request)) - placed[node]);
      take(node, request, more);
      count -= more;
      if (count == 0) return Prospect::Later;
    }
    return Prospect::Never;
  }

  State& state_;
  Fleet& fleet_;
  Room& room_;
  const ClosedNodes* closed_ = nullptr;
  std::vector<Taken> taken_;
};

void put_pods(State& state, const Workload& workload, std::vector<Pod> pods) {
  std::ranges::sort(pods, {}, [](const Pod& pod) { return std::pair(pod.pod_set, pod.rank); });
  Snapshot& snapshot = state.snapshot();
  for (Pod& pod : pods) {
    const auto node = snapshot.fleet().node_named(pod.node);
    const Request& request = snapshot.of(workload.id).demand->pod_sets[pod.pod_set].pod->request;
    ensure(!node || snapshot.fleet().node_room(Occupancy::AsItIs).fit(*node, request) > 0,
           "a pod is bound only where it has room");
    for (const auto& [id, amount] : request) {
      if (const std::string& resource = snapshot.resources().name(id); node && is_device(resource))
        snapshot.devices().pick(*node, *snapshot.fleet().nodes()[*node].node, resource, amount, pod.devices);
    }
    state.put_pod(workload, std::move(pod));
  }
}

void restart_clock(State& state, const Workload& workload) {
  state.edit(workload, [&](Workload& edited) {
    delay_clock(edited, state.now() - edited.status.conditions.find(condition::admitted)->since);
  });
}

/// Its nodes were open to it when it got its quota, and are no longer.
void give_way_to_reservation(State& state, const Workload& workload) {
  // Admission judges each pod set by itself, so it may well take the workload again.
  constexpr Seconds pause(10);
  state.edit(workload, [&](Workload& edited) {
    edited.status.history.requeue_at = state.now() + pause;
    evict(state, edited, {.reason = eviction::nodes_reserved, .message = "the nodes that it needs are set aside"});
  });
}

Condition bound_condition(Binder::Prospect prospect, Time now) {
  const std::string type(condition::pods_bound);
  switch (prospect) {
    case Binder::Prospect::Now:
      return {.type = type, .status = Truth::True, .reason = "Bound", .message = "", .since = now};
    case Binder::Prospect::Later:
      return {.type = type,
              .status = Truth::False,
              .reason = "WaitingForNodes",
              .message = "its nodes have no room yet",
              .since = now};
    default:
      return {.type = type,
              .status = Truth::False,
              .reason = "WaitingForNodes",
              .message = "the nodes that it may use are too few or too small",
              .since = now};
  }
}

}  // namespace

std::int64_t bind_pods(State& state) {
  std::int64_t bound = 0;
  Binder binder(state);
  const std::vector<WorkloadId> unbound = state.agenda().unbound.up_to(Time::max());
  const std::set<WorkloadId> too_early = too_early_to_start(state.snapshot(), unbound);
  for (const WorkloadId id : unbound) {
    const Workload& workload = state.workload(id);
    if (too_early.contains(id)) {
      state.note(workload, {.type = std::string(condition::pods_bound),
                            .status = Truth::False,
                            .reason = std::string(waiting_for_stopping_pods),
                            .message = "it is admitted, and starts once the pods that still use its quota have stopped",
                            .since = state.now()});
      continue;
    }
    if (waits_for_stopping_pods(workload)) restart_clock(state, workload);
    std::vector<Pod> pods;
    for (std::size_t i = 0; i < workload.pod_sets().size(); ++i) {
      std::ranges::move(missing_pods(workload, i, state.now()), std::back_inserter(pods));
    }
    const ClosedNodes* closed =
        state.snapshot().policy().calendar.closed_to_holder(state.snapshot().of(id), state.now());
    const Binder::Prospect prospect = binder.find_nodes(workload, pods, closed);
    if (closed && prospect == Binder::Prospect::Never &&
        std::ranges::none_of(workload.status.run.pods, &Pod::takes_room) && binder.could_bind_to_any(workload, pods)) {
      give_way_to_reservation(state, workload);
      continue;
    }
    if (prospect != Binder::Prospect::Now || workload.status.conditions.find(condition::pods_bound)) {
      state.note(workload, bound_condition(prospect, state.now()));
    }
    if (prospect != Binder::Prospect::Now) continue;
    bound += std::ssize(pods);
    put_pods(state, workload, std::move(pods));
  }
  return bound;
}

void launch_pods(State& state) {
  for (const WorkloadId id : std::exchange(state.agenda().unlaunched, {})) {
    const Workload& workload = state.workload(id);
    if (workload.status.run.runner == Runner::Nobody) {
      state.edit(workload, [&](Workload& edited) {
        edited.status.run.runner = Runner::Executor;
        edited.status.run.port = state.snapshot().ports().free_for(id);
      });
    }
    for (std::size_t i = 0; i < workload.status.run.pods.size(); ++i) {
      Pod pod = workload.status.run.pods[i];
      if (pod.state != PodState::Bound) continue;
      pod.state = PodState::Starting;
      state.put_pod(workload, std::move(pod));
    }
  }
}

}  // namespace berth::engine
