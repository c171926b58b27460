#pragma once

// A file that was restored from a copy can be behind what has really run.
// A stray is an attempt that the file knows nothing of.

#include "engine/snapshot/state.h"

namespace berth::engine {

/// What the executor has seen of one stray attempt.
struct Stray {
  int attempt = 0;
  bool live = false;
  std::int64_t succeeded = 0;  ///< Ranks.
  std::optional<int> failure;  ///< The status of a rank whose last try failed.
  bool overdue = false;        ///< It runs past its time limit.
};

/// Keeps the workload out of its queue while the stray runs, and then gives it the stray's outcome, or queues it again
/// if there is none to go by. Its next attempt gets a later number. Repeating this changes nothing.
void follow_stray(State& state, const Workload& workload, const Stray& stray);

/// Whether it is kept out of its queue in that way.
bool awaits_stray(const Workload& workload);

}  // namespace berth::engine
