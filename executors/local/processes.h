#pragma once

#include <berth/executor.h>
#include <sys/types.h>

#include <string>
#include <vector>

#include "executors/local/identity.h"

namespace berth::local {

/// Every process of a pod has this variable, with the pod's folder as its value.
inline constexpr const char* pod_folder_variable = "BERTH_POD_DIR";

/// Starts a program in a process group of its own, with exactly this environment. If it cannot be run, the child
/// says so on `errors` and exits with 127, or 126 if it is not executable.
pid_t start_program(const Program& program, const Environment& environment, int output, int errors,
                    const std::vector<std::string>& cgroup_entrances, const std::optional<Identity>& user);

/// Signals every descendant of this process, whatever its group or session.
void signal_descendants(int signal);

/// Kills what a supervisor that was itself killed has left behind.
void kill_strays(const std::string& pod_folder);

/// As a shell reports it: 128 + N after signal N.
int exit_code(int wait_status);

}  // namespace berth::local
