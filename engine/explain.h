#pragma once

#include <string>
#include <vector>

#include "engine/state.h"

namespace berth::engine {

struct Account {
  std::string reason;  ///< One word, as in the conditions.
  std::string summary;
  std::vector<std::string> details;
};

/// Why an unfinished workload is as it is. For one that waits, this nominates it as a round would. Changes nothing.
Account explain(State& state, const Workload& workload);

/// What stands in its way even if it had the site to itself, with the figures; nothing if it would fit then.
std::optional<std::string> why_it_never_fits(State& state, const Workload& workload);

}  // namespace berth::engine
