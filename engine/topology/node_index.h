#pragma once

// Keeps binding from looking at every node for each pod.

#include <list>
#include <set>

#include "engine/topology/capacity.h"
#include "engine/topology/room_kinds.h"

namespace berth::engine {

/// How near a node is to having room for the pod: 1 if it has, and less the more it lacks.
double nearness(const Room& room, NodeId node, const Request& pod);

/// The nodes that could ever take a pod of one shape, in the orders in which binding tries them. It follows the
/// room's journal.
class NodeIndex {
 public:
  /// Those with room, by how many pods that is for.
  using Tightest = std::set<std::pair<std::int64_t, NodeId>>;
  /// All, by their negated nearness.
  using Nearest = std::set<std::pair<double, NodeId>>;

  NodeIndex(std::span<const NamedNode> nodes, const Room& room, const Room& emptied, PodShape shape);

  void catch_up();
  /// For a shape of which every node holds as many, at present and when empty. Call catch_up() first.
  void take_over(const PodShape& shape);

  [[nodiscard]] const PodShape& shape() const { return shape_; }
  [[nodiscard]] bool is_eligible(NodeId node) const { return entries_[node].is_eligible; }
  [[nodiscard]] const Tightest& tightest() const { return tightest_; }
  /// Built when first asked for, then kept current.
  const Nearest& nearest();

 private:
  struct Entry {
    bool is_eligible = false;
    std::int64_t fit = 0;
    double distance = 0;
  };

  void refresh(NodeId node);
  void refresh_all();

  std::span<const NamedNode> nodes_;
  const Room* room_;
  const Room* emptied_;
  PodShape shape_;
  Room::Version version_ = 0;
  std::vector<Entry> entries_;  ///< By node.
  Tightest tightest_;
  std::optional<Nearest> nearest_;
};

/// The indexes of the shapes that were bound lately.
class NodeIndexes {
 public:
  NodeIndexes(const std::vector<NamedNode>& nodes, const Room& room, const Room& emptied)
      : nodes_(nodes), room_(room), emptied_(emptied) {}

  /// Up to date, and valid until the next call.
  NodeIndex& of(const PodShape& shape);
  void clear() { indexes_.clear(); }

 private:
  const std::vector<NamedNode>& nodes_;
  const Room& room_;
  const Room& emptied_;
  RoomKinds kinds_{room_};
  RoomKinds kinds_emptied_{emptied_};
  std::list<NodeIndex> indexes_;  ///< Most recently used first.
};

}  // namespace berth::engine
