#pragma once

// berth's own executors, for serve() and Database::drive(). Call state_folder() before making one.

#include <memory>

#include "berth/executor.h"

namespace berth {

struct LocalExecutorOptions {
  std::string database;
  /// A command whose main() returns run_fork_server(), usually this program with a flag.
  std::vector<std::string> fork_server;
  std::int64_t log_limit_bytes = std::int64_t{256} << 20U;  ///< For each stream of each pod.
  /// A delegated cgroup of v2 for the pods, as a path within the hierarchy. Empty means this process's own.
  std::string cgroup;
  std::int64_t most_processes = 0;  ///< Threads count. For each pod; 0 means a quarter of what the machine can have.
  std::string berth_program;  ///< The path of the berth command, for jobs to call. Empty means the one on their PATH.
  /// Every container with an image runs in it, through podman, and not only that of a Job with an `image`. Either needs
  /// `berth_program`, statically linked.
  bool uses_all_images = false;
};

/// Runs pods on this machine, each under a supervisor that outlives this process.
std::unique_ptr<Executor> make_local_executor(const LocalExecutorOptions& options);

/// The whole life of the process from which supervisors are forked. Returns an exit status, there and in each of them.
int run_fork_server();

struct NomadExecutorOptions {
  std::string database;
  std::string driver = "raw_exec";  ///< Or "docker".
  std::int64_t log_limit_bytes = std::int64_t{256} << 20U;
  std::int64_t default_memory_bytes = std::int64_t{256} << 20U;  ///< For a pod that asks for none.
  std::string berth_program;     ///< Where to look for the berth command on a node, before its PATH.
  bool uses_all_images = false;  ///< With raw_exec, as above. The nodes need podman and the berth command.
};

/// Under Nomad, the script of a pod calls the node's berth command with this argument, which then returns
/// run_pod_helper() of the others. As the first process of a container it is called with "--", and passes on all.
inline constexpr const char* pod_helper_argument = "--pod-helper";
int run_pod_helper(const std::vector<std::string>& arguments);

/// Runs pods through the Nomad that the NOMAD_ variables name. Throws Error if that does not answer.
std::unique_ptr<Executor> make_nomad_executor(const NomadExecutorOptions& options);

}  // namespace berth
