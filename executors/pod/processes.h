#pragma once

// Starting a pod's programs, and signalling all that descend from them.

#include <berth/executor.h>
#include <sys/resource.h>
#include <sys/types.h>

#include <array>
#include <string>
#include <vector>

#include "base/descriptor.h"
#include "executors/pod/identity.h"

namespace berth::pod {

/// Every process of a pod has this variable, with its scratch folder as the value.
inline constexpr const char* pod_folder_variable = "BERTH_POD_DIR";

/// What all programs of a pod start with.
struct Surroundings {
  std::array<int, 2> output{};  ///< Its stdout and its stderr.
  std::vector<std::string> cgroup_entrances;
  const std::optional<Identity>& user;
  const SoftLimits& limits;
  int out_of_memory_rank = 0;
  std::string input_file;  ///< Empty means that it keeps this process's stdin.
};

/// Starts a program in a process group of its own, with exactly this environment. If it cannot be run, the child
/// says so on its stderr and exits with 127, or 126 if it is not executable.
pid_t start_program(const Program& program, const Environment& environment, const Surroundings& surroundings);

/// Likewise, but the child runs a function of this program, which may keep one descriptor, and returns the status.
pid_t start_function(const Program& program, const Environment& environment, const Surroundings& surroundings,
                     const Descriptor& kept, const std::function<int(Descriptor)>& function);

/// Starts a program that works for this process. It gets exactly these variables, and these descriptors as 0, 1, 2 and
/// on.
pid_t start_tool(const std::vector<std::string>& command, const Environment& environment, std::vector<int> descriptors);

/// No hard limit is raised, since a caller can ask for anything.
void set_soft_limits(const SoftLimits& limits);

/// Blocks every signal, and returns a descriptor from which they can be read.
Descriptor watch_all_signals();

/// Turns a new child into the program, which dies with its parent.
[[noreturn]] void run_in_place(Program program, const SoftLimits& limits);

/// A child of this process by the name of its program, even if it has exited.
std::optional<pid_t> child_named(const std::string& name);

/// Sends SIGKILL to every descendant of this process, whatever its group or session. One that is being forked escapes.
void kill_descendants();

/// Sends each of them one SIGTERM, at one instant. What a handler of that signal then starts gets none, and neither
/// do those below `keepers`, which see to their own. `is_meant` says of each child of this process whether it, and all
/// below it, are to get one.
void terminate_descendants(const std::vector<pid_t>& keepers, const std::function<bool(pid_t)>& is_meant);

/// Kills the processes whose `pod_folder_variable` is one of these. That is for a pod whose supervisor cannot.
void kill_marked_processes(const std::vector<std::string>& folders);

/// Its peak of memory is that of the largest process alone.
PodUse use_in(const rusage& sums);

}  // namespace berth::pod
