#pragma once

// Makes starting a pod cheap, and keeps that off the server's own process.

#include <sys/types.h>

#include <functional>
#include <string>
#include <vector>

#include "base/descriptor.h"

namespace berth::local {

/// A small process from which supervisors are forked. That costs a fraction of starting the program anew for each,
/// and the server itself cannot be forked, with its threads and its memory. It keeps one spare, which takes the next
/// request itself, so that no pod waits for the fork. Both end when the server does.
class ForkServer {
 public:
  /// `command` calls run_fork_server(). It is started at the first need, and again if it has gone or does not answer.
  /// It is put into `cgroup`, unless that is empty, and so all supervisors begin there.
  ForkServer(std::vector<std::string> command, std::string cgroup)
      : command_(std::move(command)), cgroup_(std::move(cgroup)) {}
  ForkServer(const ForkServer&) = delete;
  ForkServer& operator=(const ForkServer&) = delete;
  ~ForkServer() { dismiss(); }

  /// Hands a new supervisor the pod's FIFO and its orders. Throws Error if it is not known to have started.
  void start_supervisor(const Descriptor& control, const Descriptor& orders, const std::function<void()>& meanwhile);

 private:
  void spawn();
  void dismiss();

  std::vector<std::string> command_;
  std::string cgroup_;
  Descriptor line_;
  pid_t process_ = 0;
};

/// Takes requests on stdin. Returns an exit status: in this process when stdin ends, and in each supervisor.
int run_fork_server();

}  // namespace berth::local
