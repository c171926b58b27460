#pragma once

// The everyday edits of a site, such as a cordon or a new quota, which cost what they concern.

#include "engine/commands/site_edit.h"

namespace berth::engine {

bool can_edit_in_place(Snapshot& snapshot, const SiteEdit& edit);

/// Moves the objects out of `edit`. Returns the workloads that may be concerned, which the next cycle looks at.
std::vector<WorkloadId> edit_in_place(State& state, SiteEdit& edit);

}  // namespace berth::engine
