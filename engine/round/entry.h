#pragma once

// One queue's part in a round.

#include <functional>
#include <span>

#include "engine/backfill/backfill.h"

namespace berth::engine {

enum class Outcome : std::uint8_t {
  Refused,
  NoFit,
  Blocked,   ///< It would fit after evictions, but there is nobody whom it may evict.
  Deferred,  ///< It will fit once the victims of an earlier entry have gone.
  Skipped,   ///< An earlier entry took what it was nominated for.
  AwaitingReadiness,
  Preempting,
  Reserved,
};

/// The head of one queue, in one round.
struct Entry {
  WorkloadSnapshot* workload = nullptr;
  ClusterQueueSnapshot* queue = nullptr;
  const Option* option = nullptr;
  const WorkloadSnapshot* promised = nullptr;  ///< The one that it must not delay, in a Backfill queue.
  std::optional<Refusal> refusal;
  std::optional<Objection> objection;
  SitePromises::Verdict site_promises;
  std::uint64_t promises = 0;  ///< Backfill::promises_binding(), on a site with rules.
  Nomination nomination;
  bool resumed = false;                          ///< Its scan began at a bookmark.
  bool recomputed = false;                       ///< Against what earlier entries had booked.
  Outcome outcome = Outcome::AwaitingReadiness;  ///< Stays so if the round ends before its turn.

  [[nodiscard]] bool failed() const { return outcome == Outcome::NoFit || outcome == Outcome::Blocked; }

  /// A rule of the site keeps it out, so it is no head.
  [[nodiscard]] bool is_passed_over() const {
    const Assignment& assignment = nomination.assignment;
    return objection || (assignment.mode == Mode::NoFit && assignment.obstacle >= Obstacle::PromisedOnSite &&
                         assignment.bookmarks.empty());
  }

  /// A try with its workload, queue and option.
  [[nodiscard]] Attempt attempt(Snapshot& snapshot) const;
};

/// Nominates a workload; of its options, the best that gets anywhere.
Entry make_entry(Snapshot& snapshot, WorkloadSnapshot& workload, Backfill& backfill);

/// Gives each entry its turn, until `settle` returns false. Those with a claim go first. Under fair sharing the order
/// depends on what the earlier turns have booked.
void take_turns(std::span<Entry> entries, bool fair_sharing, const std::function<bool(Entry&)>& settle);

}  // namespace berth::engine
