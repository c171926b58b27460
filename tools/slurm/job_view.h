#pragma once

// A job as Slurm's commands show it: in Slurm's states and words, and with an array's waiting tasks as one.

#include <berth/listings.h>

#include "base/slurm_job.h"
#include "base/vocabulary.h"
#include "tools/slurm/syntax/values.h"

namespace berth::slurm {

/// For so long a job that has ended is listed on request.
inline constexpr std::chrono::minutes least_job_age(5);

enum class JobState : std::uint8_t {
  Pending,
  Running,
  Completing,
  Completed,
  Cancelled,
  Failed,
  Timeout,
  NodeFail,
  Preempted,
  OutOfMemory,
  Requeued
};
constexpr auto names_of(JobState) {
  return named("PENDING", "RUNNING", "COMPLETING", "COMPLETED", "CANCELLED", "FAILED", "TIMEOUT", "NODE_FAIL",
               "PREEMPTED", "OUT_OF_MEMORY", "REQUEUED");
}
std::string_view short_name(JobState state);

/// From long or short names in any case, or "all". Throws Refusal.
std::vector<JobState> parse_states(const Words& names);

/// A status as STATUS:SIGNAL. One above 128 is taken for a signal, as a shell would have made it.
std::string exit_text(int status);
int signal_in(int status);

/// The pods of one attempt, by rank, each in its latest try.
struct Run {
  std::vector<PodRecord> pods;

  [[nodiscard]] std::optional<Time> start() const;
  /// Nothing while any runs.
  [[nodiscard]] std::optional<Time> end() const;
  [[nodiscard]] Words nodes() const;
};

/// What one srun has started, or any steps that were added together; or a job's script.
struct StepView {
  std::string id;  ///< What follows the job's, after a dot.
  std::string name;
  Words nodes;
  std::int64_t tasks = 0;
  std::int64_t cpus = 0;
  std::int64_t gpus = 0;  ///< That it holds.
  std::optional<Time> start;
  std::optional<Time> end;
  std::optional<int> status;  ///< The greatest.
  double cpu_seconds = 0;
  std::optional<std::int64_t> peak_memory_bytes;

  [[nodiscard]] JobState state() const;
};

class JobView {
 public:
  explicit JobView(JobRecord job);

  [[nodiscard]] const JobRecord& job() const { return job_; }
  [[nodiscard]] const WorkloadRecord& workload() const { return job_.workload; }

  /// As in 12, 12_3 or 12_[4-9%2].
  [[nodiscard]] std::string id() const;
  [[nodiscard]] std::int64_t raw_id() const { return folded_.empty() ? job_.workload.id : job_.array_id; }
  /// As in 3 or 4-9%2; empty if it is no task of an array.
  [[nodiscard]] std::string array_tasks() const;
  [[nodiscard]] JobState state() const { return state_; }
  [[nodiscard]] bool has_ended() const { return job_.workload.finished(); }
  [[nodiscard]] std::string reason() const;
  [[nodiscard]] std::string partition() const;
  [[nodiscard]] std::string qos() const { return job_.priority_class.empty() ? "normal" : job_.priority_class; }
  [[nodiscard]] std::string note(const std::string& name) const;
  [[nodiscard]] std::string dependencies() const;
  /// 0 stands for a hold, so berth's own is counted from a million.
  [[nodiscard]] std::int64_t priority() const;
  [[nodiscard]] std::int64_t nice() const {
    return job_.priority_class.empty() ? -std::int64_t{job_.workload.priority} : 0;
  }
  [[nodiscard]] int status() const;
  [[nodiscard]] int restarts() const;

  /// Empty while it waits.
  [[nodiscard]] const Run& run() const { return run_; }
  [[nodiscard]] const std::vector<Run>& earlier_runs() const { return earlier_runs_; }
  /// As it was when that run had ended.
  [[nodiscard]] JobView at_end_of(const Run& earlier) const;
  /// Its script first.
  [[nodiscard]] std::vector<StepView> steps() const;

  [[nodiscard]] Time submitted() const { return parse_time(job_.workload.created_at).value(); }
  [[nodiscard]] std::optional<Time> end() const;
  /// When it is to start and to end, if it has not.
  [[nodiscard]] std::optional<Time> expected_start() const;
  [[nodiscard]] std::optional<Time> expected_end() const;
  [[nodiscard]] std::int64_t elapsed_seconds() const;

  [[nodiscard]] std::int64_t node_count() const { return run_.pods.empty() ? job_.pods : std::ssize(run_.pods); }
  [[nodiscard]] std::int64_t cpus_per_node() const;
  [[nodiscard]] std::int64_t cpus() const { return node_count() * cpus_per_node(); }
  /// Those that it has to have together on one node.
  [[nodiscard]] std::int64_t least_cpus_per_node() const;
  [[nodiscard]] std::int64_t gpus_per_node() const;
  [[nodiscard]] std::int64_t tasks() const;
  /// As in cpu=4,mem=2G,node=2,gres/gpu=2.
  [[nodiscard]] std::string resources() const;
  /// With its placeholders filled in. Empty stays so.
  [[nodiscard]] std::string path_of(const std::string& pattern) const;
  [[nodiscard]] SlurmJob for_programs() const;

  /// Returns false unless both are tasks of one array that have never run, and wait for the same.
  bool fold_in(const JobView& next);
  /// Has a task that could be folded show as if it were.
  void fold();

 private:
  [[nodiscard]] JobState state_now() const;
  [[nodiscard]] bool can_fold() const;

  JobRecord job_;
  Run run_;
  std::vector<Run> earlier_runs_;
  JobState state_ = JobState::Pending;
  std::vector<int> folded_;
};

std::vector<JobView> views_of(std::vector<JobRecord> jobs);
std::vector<JobView> folded(std::vector<JobView> jobs);

std::int64_t seconds_between(std::optional<Time> start, std::optional<Time> end);

}  // namespace berth::slurm
