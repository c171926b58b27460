#pragma once

// What the pod of a job that was written for Slurm gets beyond any other.

#include <berth/executor.h>

#include "base/slurm_job.h"
#include "engine/model/workload.h"
#include "storage/sql.h"

namespace berth::api {

SlurmJob slurm_view_of(storage::Sql& sql, const engine::Workload& workload, std::int64_t cpu_millis);

/// Adds to the variables that berth has set for the pod, its GPUs among them.
void add_slurm_variables(const SlurmJob& job, Job::Slurm extent, const engine::Pod& pod, Environment& own);

/// What scripts look for in the output of a job that was stopped.
std::string slurm_stop_notice(const engine::Workload& workload, const engine::Pod& pod);

}  // namespace berth::api
