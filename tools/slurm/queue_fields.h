#pragma once

// The columns that squeue has.

#include "tools/slurm/job_view.h"
#include "tools/slurm/table.h"

namespace berth::slurm {

struct StepRow {
  const JobView* job = nullptr;
  StepView step;
};

std::span<const Field<JobView>> job_fields();
std::span<const Field<StepRow>> step_fields();

/// Empty if the machine does not know the user.
std::string uid_of(const std::string& user);
std::string gid_of(const std::string& user);
std::string group_of(const std::string& user);

}  // namespace berth::slurm
