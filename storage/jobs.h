#pragma once

// Workloads by their ids, titles and times, and what only the rows can tell of one.

#include <berth/listings.h>

#include "engine/model/workload.h"
#include "storage/sql.h"

namespace berth::storage {

/// In order. `since` and `until` are those of the query.
std::vector<engine::WorkloadId> find_jobs(Sql& sql, const JobQuery& query, std::optional<Time> since,
                                          std::optional<Time> until);

/// That of its array's last task, or else its own.
std::int64_t array_id_of(Sql& sql, engine::WorkloadId id);

/// The newest workload or array that has had this name.
std::optional<engine::WorkloadId> last_named(Sql& sql, const Name& name);

/// In how many attempts before this one a pod has started.
int runs_before(Sql& sql, engine::WorkloadId id, int attempt);

bool is_deleted(Sql& sql, engine::WorkloadId id);
std::string cancelled_by(Sql& sql, engine::WorkloadId id);

}  // namespace berth::storage
