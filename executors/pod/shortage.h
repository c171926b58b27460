#pragma once

// A full disk or process table must delay a job, and not fail it.

#include <poll.h>

#include <cerrno>

#include "executors/pod/supervisor.h"

namespace berth::pod {

/// The machine lacks something for now, which is no fault of any job.
inline bool is_shortage(int cause) {
  return cause == ENOSPC || cause == EDQUOT || cause == EAGAIN || cause == ENOMEM || cause == EMFILE || cause == ENFILE;
}

/// In a supervisor: repeats a system call each second while a shortage lasts, unless the pod is told to stop.
template <class Call>
auto outwaiting_shortage(const Call& call) {
  pollfd control{control_descriptor, POLLIN, 0};
  auto result = call();
  while (result < 0 && is_shortage(errno) && poll(&control, 1, 1000) <= 0) result = call();
  return result;
}

}  // namespace berth::pod
