#pragma once

// The jobs that another scheduler has logged, and how they become a trace.

#include "tools/simulator/trace.h"

namespace berth::simulator {

/// Times are in seconds.
struct LoggedJob {
  double submit_time = 0;
  double run_time = 0;
  double requested_time = 0;
  std::int64_t processors = 0;
  std::string user;

  // Only Slurm's log has the rest, which is for all its nodes together.
  std::int64_t nodes = 0;
  std::int64_t gpus = 0;
  std::int64_t memory_bytes = 0;
  std::string partition;
};

struct JobLog {
  std::vector<LoggedJob> jobs;
  std::int64_t skipped = 0;
  Time start;
  std::int64_t processors = 0;  ///< Of the machine.
};

/// A job goes to the queue of its partition's name, if the site has that and `queue` names none.
Trace trace_of(const JobLog& log, const std::string& name, std::vector<File> site, const Name& queue);

}  // namespace berth::simulator
