#pragma once

// Keeps parking from losing a workload that fits.

#include "engine/backfill/backfill.h"
#include "engine/round/entry.h"
#include "engine/snapshot/state.h"

namespace berth::engine {

/// A head can be parked for want of room that another entry had booked for that round only, or behind a promise that
/// has since lost its place, and then no event would ever wake it. So once the rounds of a cycle have settled, such
/// heads are looked at again.
class ParkedRecheck {
 public:
  ParkedRecheck(State& state, Backfill& backfill) : state_(state), backfill_(backfill) {}

  /// Call before the decisions of the round are carried out.
  void note(std::span<const Entry> entries);

  /// Wakes the queue of one that is parked and fits; false if there is none. A head that goes round its flavors books
  /// room in some rounds only, so a queue gets this chance for each state of the bookmarks: up to 64 times for as long
  /// as `reserved` stays the same.
  bool wake_one(std::int64_t reserved);

 private:
  bool is_parked_but_fits(const WorkloadSnapshot& waiter);
  bool wake_unless_tried(const WorkloadSnapshot& waiter);

  State& state_;
  Backfill& backfill_;
  std::set<WorkloadId> doubtful_;
  std::int64_t reserved_ = 0;
  std::map<const ClusterQueueSnapshot*, std::set<std::uint64_t>> tried_;
};

}  // namespace berth::engine
