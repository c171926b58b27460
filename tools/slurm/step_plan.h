#pragma once

// Which tasks of a step go to which of its job's nodes, and what they hold there.

#include "tools/slurm/job_view.h"
#include "tools/slurm/syntax/layout.h"

namespace berth::slurm {

/// What the step has on one node.
struct StepPart {
  const PodRecord* pod = nullptr;
  std::vector<int> tasks;
  std::int64_t cpus = 0;
  std::int64_t gpus = 0;  ///< With none of its own, it sees all of the job's.
};

class StepPlanner {
 public:
  /// Throws Refusal if the job could never hold it.
  StepPlanner(const JobView& job, const Options& options);

  /// Nothing while other steps hold what it needs.
  [[nodiscard]] std::optional<std::vector<StepPart>> plan(const std::vector<StepRecord>& open) const;

  [[nodiscard]] std::int64_t tasks() const { return tasks_; }
  [[nodiscard]] std::int64_t gpus_per_task() const { return sizes_.gpus_per_task.value_or(0); }
  [[nodiscard]] std::optional<std::int64_t> cpus_per_task() const { return sizes_.cpus_per_task; }
  [[nodiscard]] const Words& warnings() const { return warnings_; }

 private:
  void choose_candidates();
  void count_tasks_and_nodes();
  void inherit_sizes();
  void check_size();
  [[noreturn]] void refuse(std::string_view why) const;
  [[nodiscard]] StepPart part_with(std::int64_t tasks) const;
  [[nodiscard]] bool fits(const StepPart& part, const PodRecord& pod, const std::vector<StepRecord>& open) const;
  void number_tasks(std::vector<StepPart>& parts) const;

  const JobView& job_;
  const Options& options_;
  Sizes sizes_;
  std::vector<const PodRecord*> candidates_;  ///< Those that it has to have come first.
  std::size_t required_ = 0;
  std::int64_t tasks_ = 1;
  std::int64_t nodes_ = 1;
  bool is_exact_ = false;
  Words warnings_;
};

}  // namespace berth::slurm
