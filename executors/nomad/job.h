#pragma once

// Writes a pod as a job of Nomad's, pinned to the node that berth chose.

#include "executors/nomad/cluster.h"

namespace berth::nomad {

/// Nomad keeps this much of each stream before it drops the oldest part, after which offsets mean something else.
inline constexpr std::int64_t most_log_bytes = std::int64_t{64} << 20U;

/// The request that registers a pod's job, unless that exists. Throws Error as Invalid for a pod that cannot run.
Json registration(Launch pod, const Cluster& cluster, const std::string& driver, const std::string& berth_program);

/// Likewise for a job that runs one shell command as the user, on the node itself, and takes next to no room.
Json errand_registration(const std::string& id, const std::string& user, const Client& client,
                         const std::string& command);

/// Nomad fills each request from GPUs of one model, so there is one for each model among these.
Json gpu_requests(const std::vector<std::string>& ids, const Client& client);

}  // namespace berth::nomad
