#pragma once

#include <functional>

#include "tools/berth/log_reader.h"
#include "tools/berth/session.h"

namespace berth::tools {

/// Each that is not set matches any pod.
struct PodFilter {
  std::optional<int> attempt;
  std::string pod_set;
  std::optional<int> rank;
};

/// Prints a workload's output as its pods come and go.
class LogFollower {
 public:
  LogFollower(Session& session, bool with_prefix, PodFilter filter = {});

  void update(const WorkloadRecord& workload);
  void copy() { reader_.copy(false); }
  void print_all(const WorkloadRecord& workload);

 private:
  Session& session_;
  PodFilter filter_;
  LogReader reader_;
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

/// Says on stderr why it did not succeed, unless its own output and status say it all.
void report_unusual_end(const WorkloadRecord& finished);

}  // namespace berth::tools
