#pragma once

// Nodes that one workload has to keep off, because they are set aside for others.

#include <span>
#include <vector>

#include "engine/topology/domain_tree.h"
#include "engine/topology/room.h"

namespace berth::engine {

/// Workloads that are kept off the same nodes share one, so that its address can stand for it.
struct ClosedNodes {
  std::vector<bool> is_closed;  ///< By NodeId.
  const Room* emptied = nullptr;

  /// How many such pods the open ones of these nodes could hold if they were empty.
  [[nodiscard]] std::int64_t room_among(std::span<const NodeId> nodes, const Request& pod,
                                        std::int64_t most_on_one) const {
    std::int64_t room = 0;
    for (const NodeId node : nodes) room += is_closed[node] ? 0 : std::min(most_on_one, emptied->fit(node, pod));
    return room;
  }
};

}  // namespace berth::engine
