#pragma once

// What only the dashboard asks, in shapes that are free to change; api/web describes each where it is drawn. Call these
// inside a transaction.

#include "api/auth/caller.h"
#include "api/transaction/site_store.h"
#include "base/json.h"

namespace berth::api::dashboard {

Json queue_tree(SiteStore& store);
/// In columns, since there can be very many.
Json node_map(SiteStore& store);
Json usage_over_time(SiteStore& store, const std::string& resource, Duration span);
/// Time limits, promises and NodeReservations.
Json coming_hours(SiteStore& store, const Caller& caller);

struct WorkloadSearch {
  Query filter;  ///< As for `berth get`, but its name need only be a part of one.
  std::string cluster_queue;
  std::string node;
  std::string array;
  bool lists_tasks = false;            ///< Each in a row of its own, as they are for one array.
  std::optional<std::int64_t> before;  ///< What another page gave as `newer` or `older`.
};

/// A page, the newest first, with the counts of all pages.
Json find_workloads(SiteStore& store, const Caller& caller, const WorkloadSearch& search);

/// Of a workload, or of an array.
Json workload_details(SiteStore& store, const Caller& caller, const Name& name);

/// With neither place, the end is meant. Places are those that an earlier part gave.
struct OutputQuery {
  PodId pod;
  std::string stream;
  std::string from;
  std::string before;
};

Json output_part(SiteStore& store, const Caller& caller, const OutputQuery& query);

}  // namespace berth::api::dashboard
