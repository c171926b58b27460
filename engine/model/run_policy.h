#pragma once

// How a workload's pods are run and judged. Commands, Jobs and JobSets all come down to this.

#include <berth/requests.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "engine/model/index_set.h"
#include "engine/model/selectors.h"

namespace berth::engine {

/// What a workload was made from.
enum class Origin : std::uint8_t { Workload, Command, Job, JobSet };
constexpr auto names_of(Origin) { return named("Workload", "Command", "Job", "JobSet"); }

/// What a pod's exit status means for its job, in place of one more failure.
struct ExitRule {
  enum class Action : std::uint8_t { Count, Ignore, FailIndex, FailJob };

  Action action = Action::Count;
  std::vector<int> codes;
  bool is_for_all_others = false;

  bool operator==(const ExitRule&) const = default;
};
constexpr auto names_of(ExitRule::Action) { return named("Count", "Ignore", "FailIndex", "FailJob"); }

/// A replica has succeeded once so many of these indexes have.
struct SuccessRule {
  IndexSet indexes;
  int count = 0;

  bool operator==(const SuccessRule&) const = default;
};

/// Why a replica has failed, in the words of Kubernetes.
enum class JobFailure : std::uint8_t {
  PodFailurePolicy,
  BackoffLimitExceeded,
  DeadlineExceeded,
  FailedIndexes,
  MaxFailedIndexesExceeded
};
constexpr auto names_of(JobFailure) {
  return named("PodFailurePolicy", "BackoffLimitExceeded", "DeadlineExceeded", "FailedIndexes",
               "MaxFailedIndexesExceeded");
}

/// What the failure of a replica means for its JobSet.
struct RestartRule {
  enum class Action : std::uint8_t { Fail, Restart, RestartUncounted };

  Action action = Action::Restart;
  std::vector<JobFailure> reasons;  ///< Each list that is empty matches anything.
  std::vector<std::size_t> pod_sets;
};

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
  std::vector<ExitRule> exit_rules;  ///< The first that matches counts.
  std::vector<SuccessRule> success_rules;
  std::string group = "default";  ///< A JobSet numbers the replicas of each group for their labels.

  [[nodiscard]] ExitRule::Action action_on(std::optional<int> exit_code) const {
    const auto matches = [&](const ExitRule& rule) {
      return contains(rule.codes, exit_code) != rule.is_for_all_others;
    };
    const auto found = std::ranges::find_if(exit_rules, matches);
    return found == exit_rules.end() || !exit_code ? ExitRule::Action::Count : found->action;
  }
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
  std::vector<RestartRule> restart_rules;                  ///< The first that matches counts.
  std::optional<std::pair<std::size_t, int>> coordinator;  ///< A pod set, and one of its tasks.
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

  [[nodiscard]] bool may_restart() const {
    return restarts_allowed > 0 || find_by(restart_rules, &RestartRule::action, RestartRule::Action::RestartUncounted);
  }
};

}  // namespace berth::engine
