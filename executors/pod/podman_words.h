#pragma once

// The arguments that podman is called with. None of them is ever read by a shell.

#include "executors/pod/container.h"

namespace berth::pod {

/// Where a container has the berth command, and the folder with its site's socket.
inline constexpr const char* program_in_container = "/usr/local/bin/berth";
inline constexpr const char* site_in_container = "/run/berth-site";

/// The whole command, for one of podman's verbs with its arguments.
std::vector<std::string> podman_command(const std::vector<std::string>& words);

/// Starts the container with berth's init, and returns at once. Each source of `mounts` is an absolute path, and of two
/// with one target the later counts.
std::vector<std::string> podman_run_words(const Container& container, const std::string& name,
                                          const std::string& berth_program, const std::vector<Mount>& mounts);

}  // namespace berth::pod
