#pragma once

// The options with which squeue, sacct and scancel choose among jobs, beyond what they ask the site for.

#include "tools/slurm/job_view.h"

namespace berth::slurm {

class JobFilter {
 public:
  /// Throws Refusal.
  explicit JobFilter(const Options& options);

  /// By its partition, account, QOS and nodes.
  [[nodiscard]] bool takes(const JobView& job) const;

 private:
  Words partitions_;
  Words accounts_;
  Words qos_;
  Words nodes_;
};

/// Whether it is, or is a task of, one of these. With none, each is.
bool is_among(const JobRecord& job, const std::vector<JobId>& ids);
/// Likewise for a step, or with an empty one for the job itself.
bool is_among(const JobRecord& job, const std::string& step, const std::vector<JobId>& ids);

/// Tasks that are asked for by their index are not folded.
bool names_tasks(const std::vector<JobId>& ids);

}  // namespace berth::slurm
