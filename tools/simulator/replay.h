#pragma once

// Plays a trace through the real engine.

#include "tools/simulator/simulated_site.h"
#include "tools/simulator/trace.h"

namespace berth::simulator {

/// What became of a trace. Times count from its start.
struct Replay {
  struct Job {
    std::string cluster_queue;
    std::optional<Duration> first_start;
    std::optional<Duration> promised;  ///< The earliest start that Backfill ever gave it.
    bool finished = false;
    bool timed_out = false;
  };

  /// One attempt of one job.
  struct Stint {
    std::size_t job = 0;
    Duration from{};
    Duration to{};
    Resources usage;
    bool evicted = false;
  };

  std::vector<Job> jobs;  ///< By arrival.
  std::vector<Stint> stints;
  ByName<double> capacity;  ///< All nominal quota, or what the nodes have if that is less.
  Duration span{};
  std::int64_t cycles = 0;
};

/// Plays launcher for the real engine: starts what is admitted, passes every check, and stops at once what is evicted,
/// which then starts over. The arrivals must be in order of time. `progress` is told how many jobs have finished.
Replay replay(const Trace& trace, SimulatedSite& site, const std::function<void(std::size_t)>& progress);

}  // namespace berth::simulator
