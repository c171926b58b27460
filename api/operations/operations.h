#pragma once

// The work behind each call of Client. Each runs inside a transaction that its caller has begun.

#include <berth/requests.h>

#include "api/transaction/site_store.h"
#include "manifests/manifest.h"

namespace berth::api {

Applied apply(SiteStore& core, manifests::Manifests input, const Apply& request);
Applied remove(SiteStore& core, const Delete& request);
Submitted submit(SiteStore& core, Job job);

Applied control(SiteStore& core, const Control& request);
Applied control_nodes(SiteStore& core, const NodeControl& request);
void report(SiteStore& core, const Report& report);
void answer(SiteStore& core, const CheckAnswer& answer);
Pruned prune(SiteStore& core, Time before, bool is_dry_run);

std::string get(SiteStore& core, const Query& query);
std::string describe(SiteStore& core, const Query& query);
std::string export_all(SiteStore& core);
std::vector<WorkloadRecord> workloads(SiteStore& core, const Query& query);
Top top(SiteStore& core);
Explanation why(SiteStore& core, const Name& name);
LogBatch logs(SiteStore& core, const LogQuery& query);

/// Gives a manifest's workload its id, uid and stored definition, ready to be added.
engine::Workload new_workload(SiteStore& core, manifests::Manifest& manifest, Applied& result);

/// Returns what happened to it.
std::string update_workload(SiteStore& core, engine::WorkloadId id, manifests::Manifest& manifest, bool importing,
                            Applied& result);

}  // namespace berth::api
