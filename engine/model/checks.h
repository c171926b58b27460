#pragma once

// Rules for a list of admission checks, be it a workload's or an option's.

#include <vector>

#include "engine/model/workload.h"

namespace berth::engine {

/// The names of the queue's checks that apply, sorted. Without a reservation, those that cover every flavor.
std::vector<std::string> checks_that_apply(const ClusterQueue& queue, const Admission* admission);

/// The states of exactly these checks; new ones start as Pending.
Checks restricted_to(const Checks& checks, const std::vector<std::string>& names, Time now);

bool all_ready(const Checks& checks);
const CheckState* first_with(const Checks& checks, Verdict verdict);

/// The end of the longest delay that a Retry asks for, if that lies ahead.
std::optional<Time> retry_time(const Checks& checks, Time now);

/// Returns all to Pending, counting the retries.
void reset(Checks& checks, Time now);

}  // namespace berth::engine
