#pragma once

// What berth tells whatever runs its pods, and what it wants to be told. Implement Executor to run them your own way.

#include <algorithm>
#include <chrono>
#include <map>
#include <optional>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include "berth/records.h"

namespace berth {

using Environment = std::map<std::string, std::string>;

/// One container of a pod.
struct Program {
  enum class Role : std::uint8_t {
    Init,     ///< Runs to success before those after it start.
    Sidecar,  ///< Starts in its turn, and is stopped when the main ones have ended.
    Main,
  };

  std::string name;
  Role role = Role::Main;
  std::string image;
  std::vector<std::string> command;  ///< Empty if only the image knows it.
  std::string directory;
  Environment environment;

  std::vector<std::string> arguments;  ///< For the image's entrypoint, if there is no command.
  std::vector<Mount> mounts;
  enum class Pull : std::uint8_t { IfMissing, Always, Never } pull = Pull::IfMissing;
};

/// All that is needed to run one pod.
struct Launch {
  PodId id;
  Name workload;
  std::string user;  ///< Its submitter, whom it must run as.
  std::string node;
  std::vector<Program> programs;

  /// Below each program's own variables lies the file, and below that these.
  Environment base_environment;
  std::string environment_file;
  std::int64_t grace_seconds = 30;

  std::string script;       ///< If there is one, it is run in place of the first word of the command.
  std::string output_file;  ///< Files that get a copy of the logs, if they are named.
  std::string error_file;
  std::int64_t memory_limit_bytes = 0;  ///< 0 means none.
  std::int64_t cpu_millis = 0;          ///< These three are what berth has set aside for it on its node.
  std::int64_t memory_bytes = 0;
  std::vector<std::string> devices;
  std::string cpuset;

  /// It has been reported as started. If it cannot be found, it is lost and must not be started again.
  bool started_before = false;

  std::optional<int> umask;  ///< These two are as its submitter's shell had them, if that is known.
  SoftLimits limits;

  /// When its workload's time limit is reached. berth stops it then; an executor only gives this back in a Survey.
  std::optional<std::chrono::system_clock::time_point> deadline;

  /// Like `devices`, but of every kind, each as RESOURCE=ID unless it is an nvidia.com/gpu.
  std::vector<std::string> all_devices;
  std::int64_t cpu_limit_millis = 0;  ///< 0 means none.
  /// Of these kinds of GPU, such as nvidia.com/gpu, it may open only those in `all_devices`.
  std::vector<std::string> guarded_resources;
  /// Those of `base_environment` whose values must not be stored.
  std::set<std::string> secret_variables;
  /// Variables that lie below all others, and whose values are files: each text is written to an executable file.
  Environment file_variables;
  /// Unless it is None, the last program is step 0, which starts when its client has come.
  Interaction interaction = Interaction::None;

  std::string input_file;          ///< The stdin of the last program, if it is named.
  bool truncates_output = false;   ///< `output_file` and `error_file` are emptied first.
  std::string fallback_directory;  ///< For a program that cannot enter its own, if it is named.

  bool needs_images = false;  ///< Its user has asked for them by name, so it must not run without.
  bool is_hook = false;  ///< It is a program of the site's, and runs on the node itself. See Executor::hook_user().
};

/// An order to stop a pod. A later one for the same pod can shorten the grace period.
struct Stop {
  PodId pod;
  std::string cause;  ///< One line for its user, as in "it was cancelled".
  std::optional<std::int64_t>
      grace_seconds;  ///< Counts if it is less than the Launch's. With 0, SIGKILL comes at once.
  /// SIGTERM is to wait for `warning_time`, within the grace period, after this signal has been sent as by
  /// Executor::signal(). It may be 0 for none.
  int warning_signal = 0;
  std::chrono::milliseconds warning_time{};
};

/// Clients are given the files `stdout` and `stderr` in STATE/pods/WORKLOAD_UID/THIS, where STATE is state_folder().
inline std::string pod_folder_name(const PodId& pod) {
  return std::to_string(pod.attempt) + "." + pod.pod_set + "." + std::to_string(pod.rank) + "." +
         std::to_string(pod.try_number);
}

/// The inverse; nothing for any other name.
inline std::optional<PodId> pod_of_folder(const std::string& workload_uid, std::string name) {
  const std::string given = name;
  std::ranges::replace(name, '.', ' ');
  PodId pod{workload_uid};
  std::istringstream(name) >> pod.attempt >> pod.pod_set >> pod.rank >> pod.try_number;
  return pod_folder_name(pod) == given ? std::optional(pod) : std::nullopt;
}

/// The last line of a log that has been cut.
inline std::string log_limit_notice(std::int64_t bytes) {
  return "this log has reached its limit of " + std::to_string(bytes) + " bytes; the rest is dropped";
}

/// What is really there, whatever the database says.
struct Survey {
  struct Machine {
    std::string name;
    std::map<std::string, std::string> labels;  ///< Those that are not valid labels are left out.
    std::int64_t cpu_millis = 0;
    std::int64_t memory_bytes = 0;
    std::vector<std::string> devices;
    bool ready = false;
    bool open = true;  ///< To new pods.
    bool draining = false;

    bool operator==(const Machine&) const = default;
  };

  /// Somebody else's work, or a pod, live or not, that this executor has not been told to start.
  struct Task {
    std::string name;
    std::optional<PodId> pod;
    bool live = false;
    std::optional<int> exit_code;  ///< Only if it ended by itself, or with success.
    std::string node;              ///< Where it takes the room that follows; may be empty.
    std::int64_t cpu_millis = 0;
    std::int64_t memory_bytes = 0;
    std::vector<std::string> all_devices;  ///< These two are from a pod's Launch.
    std::optional<std::chrono::system_clock::time_point> deadline;

    bool operator==(const Task&) const = default;
  };

  std::optional<std::vector<Machine>> machines;  ///< If set, the site's Nodes follow them.
  std::vector<Task> tasks;

  bool operator==(const Survey&) const = default;
};

struct PodEvent {
  enum class Kind : std::uint8_t {
    Started,
    Exited,
    Lost,  ///< It is gone, and left no exit status.
  };

  PodId id;
  Kind kind = Kind::Started;
  std::chrono::system_clock::time_point at;
  std::optional<int> exit_code;  ///< 128 + N after signal N. Nothing if it was stopped before it started.
  bool out_of_memory = false;
  bool may_have_finished = false;      ///< It is Lost, but may have done its work, so it is not run again.
  bool machine_out_of_memory = false;  ///< With `out_of_memory`: the machine ran out, and not its own limit.
  bool interrupted = false;  ///< The machine's shutdown stopped it, so its exit status says nothing of its work.
  PodUse used;
  std::string failure;  ///< Why its programs could not start, in one line, if the executor knows.
};

/// Runs pods and says what became of them. It decides nothing. No call may block for long.
///
/// A pod's row is committed before the executor hears of it. After a crash the same pod is announced again, so both
/// start() and stop() must be safe to repeat, across restarts too. Every pod must in the end get Exited or Lost.
/// A call that throws Error is made again a second later, so a pod that cannot start yet only waits.
class Executor {
 public:
  Executor() = default;
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  virtual ~Executor() = default;

  /// The database remembers it, and refuses another executor while pods are live.
  [[nodiscard]] virtual std::string name() const = 0;

  virtual void start(const Launch& pod) = 0;

  /// SIGTERM to all its processes, and SIGKILL after the grace period.
  virtual void stop(const PodId& pod) = 0;

  /// What berth calls. An executor overrides it to tell the pod's user why, and to honour `--force`.
  virtual void stop_as_ordered(const Stop& order) { stop(order.pod); }

  /// An executor that overrides the next two calls says so here. Otherwise users are told that it cannot.
  [[nodiscard]] virtual bool reaches_into_pods() const { return false; }

  /// Sends a signal to the processes of the pod's main programs, and not to their children. It is not repeated.
  virtual void signal(const PodId& /*pod*/, int /*signal*/) {}

  /// A connected socket, which the caller owns, to the process that hosts a running pod's steps; -1 if there is none
  /// yet.
  virtual int connect_to_steps(const PodId& /*pod*/) { return -1; }

  /// As whom the site's hooks run on a node; empty if they cannot. Each is given to start() as a pod of its own, whose
  /// logs berth reads from the folder that pod_folder_name() describes.
  [[nodiscard]] virtual std::string hook_user() const { return ""; }

  /// Whether the images of all pods are used, or only those of a Launch with `needs_images`.
  [[nodiscard]] virtual bool uses_all_images() const { return false; }
  /// Why a job with `needs_images` is to be refused; empty if it is not.
  [[nodiscard]] virtual std::string why_no_images() const { return ""; }

  /// At which other pods reach those on a node.
  [[nodiscard]] virtual std::string address_of(const std::string& node) const { return node; }

  /// What has happened since the last call.
  virtual std::vector<PodEvent> collect() = 0;

  /// Asked before each cycle; nothing if it is as it was. Pods from before `known_until` may be left out.
  virtual std::optional<Survey> survey(std::chrono::system_clock::time_point /*known_until*/) { return std::nullopt; }

  /// What a pod that asks for no memory takes of its node.
  [[nodiscard]] virtual std::int64_t default_memory_bytes() const { return 0; }

  /// A file descriptor that is readable while collect() or survey() has something to return.
  [[nodiscard]] virtual int descriptor() const = 0;
};

}  // namespace berth
