#pragma once

// From `--after` to what a workload waits for.

#include "api/auth/caller.h"
#include "api/transaction/site_store.h"

namespace berth::api {

/// Keeps the dependencies whose targets have not finished, and ends the workload if one can never be met.
/// Throws Error for a target that does not exist.
void add_dependencies(SiteStore& store, const Caller& caller, const std::string& space,
                      const std::vector<Job::After>& list, engine::WorkloadStatus& status);

}  // namespace berth::api
