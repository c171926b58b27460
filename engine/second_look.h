#pragma once

#include "engine/backfill/backfill.h"
#include "engine/state.h"

namespace berth::engine {

/// A head can be parked for want of room that another entry had booked for that round only, or behind a promise that
/// has since lost its place, and then no event would ever wake it. So once the rounds of a cycle have settled, such
/// heads are looked at again.
class SecondLook {
 public:
  SecondLook(State& state, Backfill& backfill) : state_(state), backfill_(backfill) {}

  /// Call before the decisions of the round are carried out.
  void note(std::span<const Entry> entries);

  /// Wakes the queue of one that is parked and fits; false if there is none. A queue gets this chance once for as long
  /// as `reserved` stays the same, so the rounds still come to an end.
  bool wake_one(std::int64_t reserved);

 private:
  bool wake_if_it_fits(const WorkloadSnapshot& waiter, std::int64_t reserved);

  State& state_;
  Backfill& backfill_;
  std::set<WorkloadId> doubtful_;
  std::map<const ClusterQueueSnapshot*, std::int64_t> woken_at_;
};

}  // namespace berth::engine
