#pragma once

// The unit of admission, in which each queue has one try.

#include <vector>

#include "engine/round/entry.h"
#include "engine/round/repair.h"

namespace berth::engine {

struct RepairDecision {
  WorkloadSnapshot* holder = nullptr;
  std::optional<Repair> repair;  ///< Nothing means eviction.
};

struct Decisions {
  std::vector<RepairDecision> repairs;
  std::vector<Entry> entries;  ///< By queue name.
  std::vector<Entry*> turns;   ///< All of them, in the order in which they were settled.
};

/// One round: repairs, then the entry of every active queue. All are nominated against the same state, then settled
/// one at a time against what the earlier ones booked. Leaves the snapshot as it was.
Decisions decide_round(Snapshot& snapshot, std::vector<Entry> entries, Backfill& backfill);

}  // namespace berth::engine
