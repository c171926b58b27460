#pragma once

// The process that runs one pod, and outlives the server.

namespace berth::pod {

// The descriptors that a supervisor is started with: the first that are free.
inline constexpr int control_descriptor = 3;
inline constexpr int orders_descriptor = 4;

/// The whole life of a supervisor process: runs the pod once, keeps its logs, and records how it ended. It stays
/// until the pod's last process has gone. Returns its own exit status.
int supervise();

}  // namespace berth::pod
