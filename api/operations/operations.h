#pragma once

// The work behind each call of Client. Each runs inside a transaction that its caller has begun.

#include <berth/requests.h>

#include "api/transaction/site_store.h"
#include "manifests/manifest.h"

namespace berth::api {

Applied apply(Core& core, manifests::Manifests input, const Apply& request);
Applied remove(Core& core, const Delete& request);
Submitted submit(Core& core, Job job);

Applied control(Core& core, const Control& request);
Applied control_nodes(Core& core, const NodeControl& request);
void report(Core& core, const Report& report);
void answer(Core& core, const CheckAnswer& answer);
Pruned prune(Core& core, Time before, bool is_dry_run);

std::string get(Core& core, const Query& query);
std::string describe(Core& core, const Query& query);
std::string export_all(Core& core);
std::vector<WorkloadRecord> workloads(Core& core, const Query& query);
Top top(Core& core);
Explanation why(Core& core, const Name& name);
LogBatch logs(Core& core, const LogQuery& query);

/// Gives a manifest's workload its id, uid and stored definition, ready to be added.
engine::Workload new_workload(Core& core, manifests::Manifest& manifest, Applied& result);

/// Returns what happened to it.
std::string update_workload(Core& core, engine::WorkloadId id, manifests::Manifest& manifest, bool importing,
                            Applied& result);

}  // namespace berth::api
