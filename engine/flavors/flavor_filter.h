#pragma once

// Which flavors a pod set could use at all.

#include <optional>

#include "engine/queue/queue_snapshot.h"

namespace berth::engine {

/// Why a flavor is passed over.
enum class Mismatch : std::uint8_t {
  NotAllowed,
  NeedsTopologyRequest,
  LacksTopology,
  LacksLevel,
  Taint,
  Labels,
  OtherNodes
};

/// Nothing if the pod set can use the flavor, quota aside.
std::optional<Mismatch> mismatch(const PodSet& pod_set, const Demand::PodSet& demand, const ClusterQueueSnapshot& queue,
                                 const GroupSnapshot& group, const Offer& offer);

bool has_a_named_node(const NodeFilter& filter, const Offer& offer, const Fleet& fleet);

}  // namespace berth::engine
