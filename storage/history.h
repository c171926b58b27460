#pragma once

// The past, for simulations, charts and sums.

#include <berth/records.h>
#include <berth/requests.h>

#include "engine/model/workload.h"
#include "storage/sql.h"

namespace berth::storage {

/// A finished workload, as a simulation needs it.
struct PastWorkload {
  std::string space;
  std::string local_queue;
  int priority = 0;
  std::string priority_class;
  std::int64_t definition = 0;
  std::optional<Seconds> time_limit;
  Time created_at;
  std::string submitted_by;
  std::vector<Duration> runs;  ///< How long each attempt was admitted for.
};

/// Those created in the period, deleted ones too, in order of creation.
std::vector<PastWorkload> past_workloads(Sql& sql, std::optional<Time> since, std::optional<Time> until);

/// What one pod set of one admitted reservation had of a resource.
struct PastUse {
  std::string cluster_queue;
  Amount amount = 0;
  Time from;
  std::optional<Time> until;
};

std::vector<PastUse> past_uses(Sql& sql, const std::string& resource, Time since);

/// What was used within the period while admitted, by ClusterQueue or by submitter.
std::vector<UsageRecord> usage_records(Sql& sql, const UsageQuery& query, Time since, Time until);
/// Likewise, for the pods that ended within it and were measured.
std::vector<EfficiencyRecord> efficiency_records(Sql& sql, const UsageQuery& query, Time since, Time until);

}  // namespace berth::storage
