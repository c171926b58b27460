#pragma once

// The process that starts a pod's steps. It is one of the pod's own, with the user, the limits, the devices, the
// variables and the folder of its main program, so each step only inherits them. It is started when the first step is
// asked for.

#include <berth/executor.h>

#include <filesystem>

#include "base/descriptor.h"

namespace berth::pod {

/// The socket's name, in the pod's folder.
inline constexpr const char* steps_socket = "steps";

/// Replaces what an earlier host has left there. Throws Error.
Descriptor listen_for_steps(const std::filesystem::path& folder);

struct HostOptions {
  /// It stands in for the pod's command, which is step 0. It passes signals on to that, and exits with its status.
  bool is_main_program = false;
  /// Whoever stops the pod signals only this process, and not its children.
  bool passes_sigterm_on = false;
};

/// The whole life of the host. After SIGTERM it stays until its steps have ended. Returns its exit status.
int host_steps(Descriptor listener, HostOptions options);

}  // namespace berth::pod
