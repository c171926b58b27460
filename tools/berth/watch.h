#pragma once

// Waiting for a workload, for `run`, `wait` and `logs -f`.

#include <functional>

#include "tools/berth/session.h"

namespace berth::tools {

/// Copies a workload's output to this process's stdout and stderr, from where it left off.
class LogFollower {
 public:
  LogFollower(Session& session, LogQuery query) : session_(session), query_(std::move(query)) {}

  void copy();
  /// The same, just after a server has told of the end. For a short job, asking that is quicker than opening the file.
  void copy_rest();

  /// For calls in quick succession: does nothing if a server was asked a moment ago, or is away.
  void glance();

 private:
  void copy_from(Client& client);

  Session& session_;
  LogQuery query_;
  std::optional<std::chrono::steady_clock::time_point> next_glance_;  ///< Nothing before the first.
};

struct Watch {
  /// Called with each new state, and with the first.
  std::function<void(const WorkloadRecord&)> on_change;

  /// Called some twenty times a second in between. If it is not set, waiting takes no wake-ups.
  std::function<void()> meanwhile;
};

/// Returns the finished record. It rides out a server's restart, and starts a background server where that is due.
WorkloadRecord watch_until_finished(Session& session, WorkloadRecord seen, const Watch& watch);

/// That of the first pod that failed; 124 after a time limit; 130 when cancelled.
int exit_status(const WorkloadRecord& finished);

/// Says on stderr why it did not succeed, or why its success is in doubt.
void report_end(const WorkloadRecord& finished);

}  // namespace berth::tools
