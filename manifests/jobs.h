#pragma once

// Jobs and JobSets of Kubernetes.

#include "manifests/field.h"

namespace berth::manifests {

// Each checks a job and rewrites it, in place, as the Workload that it is in berth.
void job_to_workload(const Field& job);
void job_set_to_workload(const Field& job_set);

}  // namespace berth::manifests
