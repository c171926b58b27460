#pragma once

// What queries return. Times are ISO 8601 UTC text, empty where there is none, as in the audit views.

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace berth {

/// The name of an object. Kinds without namespaces ignore `space`.
struct Name {
  std::string name;
  std::string space = "default";

  /// As NAMESPACE/NAME.
  [[nodiscard]] std::string text() const { return space + "/" + name; }
  bool operator==(const Name&) const = default;
  /// By namespace first.
  std::strong_ordering operator<=>(const Name& other) const {
    const auto by_space = space <=> other.space;
    return by_space != std::strong_ordering::equal ? by_space : name <=> other.name;
  }
};

/// A file or folder of its node that a container sees.
struct Mount {
  std::string
      source;  ///< An absolute path. To an executor, any other is the name of a new folder that goes with the pod.
  std::string target;
  bool read_only = false;
  bool creates_source = false;  ///< As a folder, if it is missing.

  bool operator==(const Mount&) const = default;
};

struct WorkloadRecord {
  Name name;
  std::string uid;
  std::string submitted_by;
  std::string local_queue;
  std::string cluster_queue;
  int priority = 0;

  /// Pending, Held, Reserved, Admitted, Running, Evicting, Succeeded, Failed, TimedOut or Cancelled.
  std::string state;
  std::string reason;
  std::string message;
  std::string created_at;
  std::string admitted_at;
  std::string finished_at;
  std::optional<int> exit_code;  ///< That of the first pod that failed.
  int evictions = 0;
  int attempts = 0;
  std::int64_t pod_runs = 0;  ///< How many have been bound, over all attempts.
  std::string array;          ///< The array that it is a task of, or that it stands for in a listing.
  // Only Client::workloads() gives the rest.
  std::optional<int> time_limit_seconds;
  std::optional<std::int64_t> run_seconds;  ///< What counts against that limit.
  std::int64_t gpus = 0;                    ///< That all its pods ask for.
  std::vector<std::string> nodes;           ///< Of its latest attempt.

  /// Grows with each workload of a database, and is never used twice. An array goes by that of its last task.
  std::int64_t id = 0;

  [[nodiscard]] bool finished() const { return !finished_at.empty(); }
};

/// Soft resource limits, by the names that prlimit(1) has for them, such as "stack". -1 means unlimited.
using SoftLimits = std::map<std::string, std::int64_t>;

/// Names one run of one pod. It is never used twice.
struct PodId {
  std::string workload_uid;
  int attempt = 0;
  std::string pod_set;
  int rank = 0;
  int try_number = 1;

  auto operator<=>(const PodId&) const = default;
};

/// What a command gets from the one who started it.
enum class Interaction : std::uint8_t { None, Input, Terminal };

/// Names a command that runs inside a pod. Steps are numbered from 1; 0 is the command of an interactive job.
struct StepId {
  std::string workload_uid;
  int number = 0;
  auto operator<=>(const StepId&) const = default;
};

/// What one run of a pod has really used. Each is empty where it could not be measured.
struct PodUse {
  std::optional<double> cpu_seconds;
  std::optional<std::int64_t> peak_memory_bytes;
  std::optional<double> gpu_utilisation;         ///< From 0 to 1: the mean over its GPUs and its time.
  std::optional<std::int64_t> gpu_memory_bytes;  ///< The most on all its GPUs together.
};

struct StepRecord {
  StepId id;
  PodId pod;  ///< Its attempt is 0 while an interactive job waits.
  std::string started_by;
  std::vector<std::string> command;
  bool terminal = false;
  std::string started_at;
  std::string ended_at;
  std::optional<int> exit_code;  ///< Nothing if it went with its pod, and left none.
  std::optional<int> group;  ///< Those that were added together have the same, from 0 in each attempt. Step 0 has none.
  std::string name;
  int tasks = 1;  ///< These three are as in NewSteps.
  int cpus = 0;
  bool overlaps = true;
  std::vector<int> gpus;  ///< The places of its own among the pod's, from 0.
  PodUse used;            ///< Once it has ended. Its peak of memory is that of its largest process.
};

struct PodRecord {
  PodId id;
  Name workload;
  std::string node;    ///< Empty on a site without nodes.
  std::string domain;  ///< The path of its leaf in the topology, such as "b1/r2/h7".
  std::string devices;

  /// Bound, Starting, Running, Stopping, Succeeded, Failed, Stopped or Lost.
  std::string state;
  std::optional<int> exit_code;
  std::string started_at;
  std::string ended_at;
  PodUse used;  ///< So far, while it runs.
  double requested_cpu = 0;
  std::int64_t requested_memory_bytes = 0;
  int task = 0;  ///< In a Job, the completion that it works on; otherwise its rank.
};

struct UsageRecord {
  std::string name;  ///< Of a ClusterQueue, or of a user.
  std::int64_t workloads = 0;
  double core_hours = 0;
  double gpu_hours = 0;
};

/// What some pods asked for, beside what they used. Each pair is summed over the pods for which it was measured.
struct EfficiencyRecord {
  std::string name;  ///< Of a ClusterQueue, or of a user.
  std::int64_t pods = 0;
  double core_hours = 0;
  double used_core_hours = 0;
  double memory_gib_hours = 0;
  double peak_memory_gib_hours = 0;  ///< As if each pod had been at its peak throughout.
  double gpu_hours = 0;
  double used_gpu_hours = 0;
};

struct EventRecord {
  std::int64_t seq = 0;
  std::string at;
  std::string actor;
  std::string kind;
  Name name;
  std::string uid;
  std::string action;
  std::string reason;
  std::string detail;  ///< JSON.
};

}  // namespace berth
