#pragma once

// A round tries one flavor at a time. Forecasts and explanations have to know what all of them would give.

#include <functional>

#include "engine/flavors/nomination.h"

namespace berth::engine {

/// One for each pending option, or one for the workload itself.
std::vector<Attempt> attempts_of(Snapshot& snapshot, const WorkloadSnapshot& waiter);

/// Follows the bookmarks through the flavors, as successive rounds would, until an assignment is as good as `wanted`.
std::optional<Assignment> walk_flavors(Attempt attempt, const std::function<Assignment(const Attempt&)>& assign,
                                       Mode wanted);

/// What it could have now, on any of its flavors and options, whatever its bookmarks say. `starts_at` is as in Attempt.
std::optional<Assignment> fit_without_preemption(Snapshot& snapshot, const WorkloadSnapshot& waiter,
                                                 std::optional<Time> starts_at = std::nullopt);

/// Whether it would fit if it had the site to itself.
bool fits_an_empty_site(Attempt attempt);
bool could_fit(Snapshot& snapshot, const WorkloadSnapshot& waiter);

}  // namespace berth::engine
