#pragma once

// A round only decides. This makes its decisions so.

#include "engine/lifecycle/queue_rules.h"
#include "engine/round/round.h"

namespace berth::engine {

struct Progress {
  std::int64_t reserved = 0;
  std::int64_t evicted = 0;
  std::int64_t repaired = 0;
  std::int64_t parked = 0;  ///< Classes, and workloads on their own account.
  std::int64_t claims_changed = 0;

  bool operator==(const Progress&) const = default;
};

Hindrance hindrance_for(Obstacle obstacle);
Hindrance hindrance_for(const Objection& objection);
inline Hindrance earlier_pods_not_ready() {
  return {.reason = "WaitingForPodsReady", .message = "the pods of an earlier workload are not ready yet"};
}

/// Parks the class of an entry that has failed, and notes what beside free room would help it.
void park_class(State& state, const Entry& entry);

/// Carries out the decisions of a round, and counts them.
void apply_decisions(State& state, const Decisions& decisions, Progress& progress);

}  // namespace berth::engine
