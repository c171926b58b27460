#pragma once

// `berth simulate`: one trace under several policies.

#include "tools/simulator/report.h"

namespace berth::simulator {

/// One way to run the site.
struct Policy {
  std::string name;
  std::vector<File> changes;
  std::optional<engine::QueueingStrategy> strategy;  ///< For every ClusterQueue.
};

struct Plan {
  std::vector<Policy> policies;
  std::string space;  ///< For changes that name no namespace.
  bool real_time = false;
  std::filesystem::path scratch;  ///< Where a folder for the databases may be made, and removed again.
  std::string keep_as;            ///< A new file to use instead, for a single policy.

  /// Told the part of a policy's jobs that have finished, from 0 to 1.
  std::function<void(const Policy&, double)> progress;
};

Report simulate(Trace trace, const Plan& plan);

}  // namespace berth::simulator
