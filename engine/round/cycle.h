#pragma once

// Where the engine is entered: all that is decided in one transaction.

#include "engine/round/outcomes.h"

namespace berth::engine {

struct CycleLimits {
  /// At most so many rounds and nothing else: no timers, releases or binding.
  std::optional<std::int64_t> rounds_only;

  /// Stops after the round that brings the reservations and evictions to this number. Rounds that only park do not
  /// count: a wake between two cycles would undo them, and what waits behind would never be reached.
  std::int64_t budget = 1'000'000;

  /// An executor stands by to start the bound pods.
  bool launch = false;

  /// Called after each round, with whether it reserved anything.
  std::function<void(bool)> on_round;
};

struct CycleSummary {
  Progress progress;
  std::int64_t rounds = 0;
  std::int64_t bound = 0;
  bool settled = false;  ///< Another round would change nothing.
};

/// Applies what is due, runs rounds until they settle, and binds the admitted pods.
CycleSummary run_cycle(State& state, const CycleLimits& limits);

/// Whether it is known that a cycle would change nothing.
bool is_at_rest(State& state);

/// After a cycle: when time alone will next change something.
std::optional<Time> next_deadline(State& state);

}  // namespace berth::engine
