#pragma once

// How a workload's pods are run and judged. Commands, Jobs and JobSets all come down to this.

#include <berth/requests.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "engine/model/selectors.h"

namespace berth::engine {

/// What a workload was made from.
enum class Origin : std::uint8_t { Workload, Command, Job, JobSet };
constexpr auto names_of(Origin) { return named("Workload", "Command", "Job", "JobSet"); }

/// The work of one pod set is numbered tasks, each of which needs one pod to succeed. They are shared evenly among
/// its replicas. The defaults describe a gang: a task for each rank, and no second try.
struct TaskRules {
  /// An earlier pod set that has to be running, or done, before this one starts.
  struct Prerequisite {
    std::size_t pod_set = 0;
    bool must_complete = false;

    bool operator==(const Prerequisite&) const = default;
  };

  int replicas = 1;
  std::optional<int> completions;  ///< For each replica. Unset: as many as it has pods.
  bool one_success_suffices = false;
  bool indexed = true;
  std::optional<int> failures_per_replica;
  std::optional<int> retries_per_task = 0;
  std::optional<int> failed_tasks_allowed = 0;  ///< Before the rest is stopped.
  std::optional<Seconds> deadline;
  bool decides_success = true;
  std::vector<Prerequisite> prerequisites;

  bool operator==(const TaskRules&) const = default;
};

struct ArrayRules {
  std::string name;  ///< Its tasks are named after it, with a dash and their index.
  std::string uid;
  std::optional<int> most_at_once;

  bool operator==(const ArrayRules&) const = default;
};

/// A signal that tells a job to save its work.
struct Warning {
  int signal = 0;
  Seconds lead{};  ///< Before its time limit.
  bool goes_to_steps = false;
};

struct RunPolicy {
  Origin origin = Origin::Workload;
  std::vector<TaskRules> tasks;  ///< By pod set.
  bool any_replica_suffices = false;
  int restarts_allowed = 0;
  std::optional<Seconds> keep_when_finished;
  std::optional<ArrayRules> array;

  Labels base_environment;
  std::string env_file;
  std::string script;  ///< Takes the place of the command's first word.
  std::string output_file;
  std::string error_file;
  std::optional<int> umask;
  std::map<std::string, std::int64_t> soft_limits;
  std::string sealed_environment;  ///< The engine cannot read it.
  std::vector<Job::After> after;   ///< As it was submitted. Its status has those that are not met yet.
  std::optional<bool> requeue;     ///< After an eviction: whatever it exited with, or never.
  std::optional<Warning> warning;
  std::optional<Time> not_before;
  bool once = false;  ///< Only the first task runs the command, and it alone decides success.
  Interaction interaction = Interaction::None;
  // The rest is as in Job.
  bool after_any_one = false;
  bool singleton = false;
  bool waits_in_vain = false;
  bool starts_afresh = false;
  std::string input_file;
  bool truncates_output = false;
  std::string fallback_directory;
  Job::Slurm slurm = Job::Slurm::None;
  std::map<std::string, std::string> notes;

  /// A job keeps what it has done through an eviction. A gang's ranks need each other, so all start over.
  [[nodiscard]] bool keeps_progress() const { return origin >= Origin::Job; }
};

}  // namespace berth::engine
