#pragma once

// A task of a workload as a Pod.

#include "api/kubernetes/item.h"
#include "api/kubernetes/task_runs.h"

namespace berth::api::kubernetes {

Json pod_object(const WorkloadFacts& facts, const TaskRuns& task);

/// For one of those, and for a Pod that was applied.
std::vector<Item::Cell> pod_cells(const Json& pod);

}  // namespace berth::api::kubernetes
