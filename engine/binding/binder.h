#pragma once

// Finds nodes for gangs.

#include "engine/snapshot/state.h"

namespace berth::engine {

/// What it takes for a gang that has to wait stays taken until it goes out of scope.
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
  Prospect find_nodes(const Workload& workload, std::vector<Pod>& pods, const ClosedNodes* closed);

  /// False if it is certain that none of its pods has room, beside what has been taken so far.
  bool might_bind(const Workload& workload, const ClosedNodes* closed);

  /// From now on it does not matter which room is taken for a gang that waits, since no other can bind.
  void stop_caring() { cares_ = false; }

  /// Whether it would ever bind if no node were set aside.
  bool could_bind_to_any(const Workload& workload, std::vector<Pod> pods);

 private:
  using Nodes = std::vector<NodeId>;

  struct Taken {
    NodeId node;
    const Request* pod;
    std::int64_t count;
  };

  void take(NodeId node, const Request& pod, std::int64_t count);
  void give_back(std::size_t mark);

  using Avoided = std::set<std::string_view>;

  std::optional<PodShape> shape_of(const Workload& workload, std::size_t pod_set, const ClosedNodes* closed);
  Nodes nodes_in(const std::optional<TopologyAssignment>& topology, const std::string& domain);
  Nodes best_nodes(const PodShape& shape, std::size_t pods, const Avoided& avoided);
  Prospect place_pod_set(const Workload& workload, std::span<Pod> pods);
  Prospect place_replicas_apart(const Workload& workload, std::span<Pod> pods, const PodShape& shape,
                                const Nodes& nodes);
  Prospect place(std::span<Pod> pods, const PodShape& shape, const Nodes& nodes);
  Prospect set_aside(std::int64_t count, const PodShape& shape, Nodes nodes, std::map<NodeId, std::int64_t>& placed);

  State& state_;
  Fleet& fleet_;
  Room& room_;
  const ClosedNodes* closed_ = nullptr;
  std::vector<Taken> taken_;
  bool cares_ = true;
};

}  // namespace berth::engine
