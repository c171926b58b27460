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

  [[nodiscard]] ByName<Nodes> nodes_by_domain(const std::optional<TopologyAssignment>& topology) const;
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
};

}  // namespace berth::engine
