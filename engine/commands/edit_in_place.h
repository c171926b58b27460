#pragma once

// The everyday edits of a site, such as a cordon or a new quota, which cost what they concern.

#include "engine/commands/site_edit.h"

namespace berth::engine {

struct EditedInPlace {
  std::vector<WorkloadId> concerned;  ///< Those that may have to follow. They may repeat.
  std::vector<WorkloadId> attached;   ///< Those of them that were attached anew, and so may be of another class.
};

/// Makes the changes that the snapshot can follow, and takes them out of `edit`.
EditedInPlace edit_in_place(State& state, SiteEdit& edit);

}  // namespace berth::engine
