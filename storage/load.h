#pragma once

// From the tables to the engine's types.

#include <map>

#include "engine/model/site.h"
#include "storage/definitions.h"

namespace berth::storage {

using Workloads = std::map<engine::WorkloadId, engine::Workload>;

/// All that steers a decision. Finished workloads are not read.
engine::Site load_site(Sql& sql, Definitions& definitions);

/// Finished or not, but not deleted. An empty namespace means all, and a negative number no limit.
Workloads load_workloads(Sql& sql, Definitions& definitions, const std::string& space, engine::WorkloadId after = {},
                         std::int64_t most = -1);
engine::Workload load_workload(Sql& sql, Definitions& definitions, engine::WorkloadId id);

}  // namespace berth::storage
