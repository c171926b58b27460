#pragma once

// The columns that sacct has.

#include "tools/slurm/job_view.h"

namespace berth::slurm {

/// A job, or one of its steps.
struct AccountingRow {
  const JobView* job = nullptr;
  std::optional<StepView> step;
  char unit = 0;  ///< That --units has chosen for sizes.
};

struct AccountingField {
  std::string_view name;
  int width = 0;  ///< A negative one pads on the right.
  std::string (*text)(const AccountingRow&) = nullptr;
};

/// Those that berth does not measure are there too, and are empty.
std::span<const AccountingField> accounting_fields();

/// sacct has no COMPLETING.
inline JobState accounted_state(const JobView& job) {
  return job.state() == JobState::Completing ? JobState::Running : job.state();
}

}  // namespace berth::slurm
