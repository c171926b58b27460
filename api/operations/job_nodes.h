#pragma once

// Which nodes a job may use, as a manifest says it.

#include <berth/requests.h>

#include "base/json.h"
#include "engine/model/site.h"

namespace berth::api {

/// For its pod's spec; null if it may use any. Throws Error if it names a node that does not exist.
Json node_affinity(const Job& job, const engine::Objects& objects);

/// Quota alone chooses a flavor that has no topology, and might choose one that has none of the job's nodes.
/// Empty means any. The queue may be null.
std::vector<std::string> flavors_for(const Job& job, const engine::ClusterQueue* queue, const engine::Objects& objects);

}  // namespace berth::api
