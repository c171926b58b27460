#pragma once

#include "engine/entry.h"
#include "engine/state.h"

namespace berth::engine {

/// A head can be parked for want of room that another entry had booked for that round only, and then no event would
/// ever wake it. So once the rounds of a cycle have settled, such heads are looked at again.
class SecondLook {
 public:
  /// Call before the decisions of the round are carried out.
  void note(std::span<const Entry> entries);

  /// Wakes the queue of one that is parked and fits; false if there is none. Each gets this chance once for as long as
  /// `reserved` stays the same, so the rounds still come to an end.
  bool wake_one(State& state, std::int64_t reserved);

 private:
  std::set<WorkloadId> doubtful_;
  std::map<WorkloadId, std::int64_t> woken_at_;
};

}  // namespace berth::engine
