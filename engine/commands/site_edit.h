#pragma once

// What an admin's `apply` and `delete` do to the state.

#include <vector>

#include "engine/snapshot/state.h"

namespace berth::engine {

/// Changes to objects other than workloads, made together.
struct SiteEdit {
  std::vector<std::pair<Name, Object>> puts;
  std::vector<ObjectKey> removals;
  bool allow_cohort_cycles = false;
  bool allow_evictions = false;
};

/// Makes the changes, wakes the workloads that they may help, and lets options and priorities follow.
/// Evictions that they call for are left to the next cycle. Throws berth::Error for a cohort cycle, for deleting
/// something in use, and for a Topology that running workloads would not survive.
void edit_site(State& state, SiteEdit edit);

}  // namespace berth::engine
