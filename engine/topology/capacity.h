#pragma once

// How many pods of a gang a domain can hold, and how that adds up the tree.

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "engine/model/resource_ids.h"
#include "engine/topology/closed_nodes.h"
#include "engine/topology/domain_tree.h"

namespace berth::engine {

/// All that a node needs to know of a pod.
struct PodShape {
  Request request;
  NodeFilter filter;
  bool spread = false;  ///< A node takes one of them at most.
  const ClosedNodes* closed = nullptr;

  /// How many of them may be on a node that has room for so many.
  [[nodiscard]] std::int64_t at_most(std::int64_t fit) const { return spread ? std::min<std::int64_t>(fit, 1) : fit; }

  [[nodiscard]] bool may_use_the_same_nodes(const PodShape& other) const {
    return spread == other.spread && closed == other.closed && filter == other.filter;
  }

  bool operator==(const PodShape&) const = default;
};

using PodShapePtr = std::shared_ptr<const PodShape>;

/// The same pod, but kept off these nodes. Either may be null.
inline PodShapePtr kept_off(PodShapePtr pod, const ClosedNodes* closed) {
  if (!pod || !closed) return pod;
  PodShape narrowed = *pod;
  narrowed.closed = closed;
  return std::make_shared<PodShape>(std::move(narrowed));
}

/// How much of a gang one domain can hold. For a gang without a leader, the leader always fits and costs nothing.
struct Capacity {
  std::int64_t pods = 0;
  std::int64_t slices = 0;  ///< Zero below the level of the outermost slices.
  std::int64_t pods_beside_leader = 0;
  std::int64_t slices_beside_leader = 0;
  bool holds_leader = false;
  bool is_marked = false;  ///< A replica has a pod here. It is only looked for if slices want their own domains.

  bool operator==(const Capacity&) const = default;
};

/// By DomainId.
using Capacities = std::span<const Capacity>;

/// How the pods of a gang must stay together, and so how the capacities of children add up.
class Slicing {
 public:
  struct Layer {
    Level level = 0;
    std::int64_t size = 1;

    bool operator==(const Layer&) const = default;
  };

  /// Outermost first; each lies below the one before and divides its size.
  Slicing(std::vector<Layer> layers, Level leaf_level, bool own_domains = false);

  [[nodiscard]] Level level() const { return layers_.front().level; }
  [[nodiscard]] std::int64_t size() const { return layers_.front().size; }

  /// Whether each outermost slice has a domain to itself.
  [[nodiscard]] bool own_domains() const { return own_domains_; }

  /// The pods in a domain of this level come in multiples of this, on account of the inner layers.
  [[nodiscard]] std::int64_t grain(Level level) const;
  [[nodiscard]] Slicing outermost_only() const;

  /// Derives the slices of a domain from its pods.
  [[nodiscard]] Capacity with_slices(Capacity capacity, Level level) const;
  [[nodiscard]] Capacity of_parent(Capacities children, Level parent_level) const;

  bool operator==(const Slicing&) const = default;

 private:
  std::vector<Layer> layers_;
  bool own_domains_;
};

}  // namespace berth::engine
