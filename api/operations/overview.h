#pragma once

// What only the dashboard asks, in shapes that are free to change. Call these inside a transaction.

#include "api/auth/caller.h"
#include "api/transaction/site_store.h"
#include "base/json.h"

namespace berth::api {

Json queue_tree(SiteStore& store, const Caller& caller);
/// In columns, since there can be very many.
Json node_map(SiteStore& store, const Caller& caller);

/// Each that is empty matches anything.
struct WorkloadSearch {
  std::string text;
  std::string state;
  std::string node;
  std::optional<std::int64_t> before;  ///< What the page before gave as `next`.
};

/// A page, the newest first.
Json find_workloads(SiteStore& store, const Caller& caller, const WorkloadSearch& given);
Json usage_over_time(SiteStore& store, const Caller& caller, const std::string& resource, Duration span);

}  // namespace berth::api
