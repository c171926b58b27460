#pragma once

// A workload that was made from a Job or a JobSet, as that again. Applying the result changes nothing.

#include "api/kubernetes/item.h"
#include "api/kubernetes/task_runs.h"

namespace berth::api::kubernetes {

Item job_item(const WorkloadFacts& facts, std::string_view version);

}  // namespace berth::api::kubernetes
