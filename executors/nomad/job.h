#pragma once

#include "executors/nomad/cluster.h"

namespace berth::nomad {

/// Nomad keeps this much of each stream before it drops the oldest part, after which offsets mean something else.
inline constexpr std::int64_t most_log_bytes = std::int64_t{64} << 20U;

/// The request that registers a pod's job, unless that exists. Throws Error as Invalid for a pod that cannot run.
Json registration(Launch pod, const Cluster& cluster, const std::string& driver);

}  // namespace berth::nomad
