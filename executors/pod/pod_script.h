#pragma once

// A pod on a node that has no berth binary.

#include <berth/executor.h>

namespace berth::pod {

/// With which the script refuses to run in an allocation that has run it before, as Nomad would after a reboot.
inline constexpr int started_before_status = 125;

/// A POSIX shell script that does on a node what the supervisor does locally. With `as_root` it first becomes the pod's
/// user; Nomad's own way of doing that would leave it in root's group.
std::string pod_script(const Launch& pod, bool as_root);

/// For an errand: a command that kills the pod of another allocation on its node.
std::string kill_command(const std::string& allocation_id);

}  // namespace berth::pod
