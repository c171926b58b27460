#pragma once

// The answer to `why`. It asks the code that decides, so it cannot go out of step with that.

#include <berth/explanation.h>

#include "engine/explain/name_filter.h"
#include "engine/snapshot/state.h"

namespace berth::engine {

/// Why an unfinished workload is as it is. For one that waits, the answer takes in what the next cycle will do: unless
/// the state is at rest, that is tried on a copy. Changes nothing.
Explanation explain(State& state, const Workload& workload, const NameFilter& names);

/// What stands in its way even if it had the site to itself, with the figures; nothing if it would fit then.
std::optional<std::string> why_it_never_fits(State& state, const Workload& workload, const NameFilter& names);

}  // namespace berth::engine
