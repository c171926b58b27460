#pragma once

// What becomes of a list of options under a policy. None of this looks beyond the list.

#include <vector>

#include "engine/model/objects.h"
#include "engine/model/timer.h"
#include "engine/model/workload.h"

namespace berth::engine {

using Options = std::vector<Option>;

/// The admitted option, or the one that is being stopped.
Option* running_option(Options& options);

/// Gives back what it holds.
void drop(Option& option, std::string_view reason);
void start_over(Option& option, Time clock);

/// Adds, ranks and removes options. One that holds `kept` stays, even if the policy has lost it.
void follow_policy(Options& options, const OptionPolicy& policy, const Definition& definition, Time clock,
                   const AdmissionPtr& kept);

/// Decides which options are still worth pursuing beside the admitted one, and starts their expiry.
void narrow_to_upgrades(Options& options, const OptionPolicy& policy, Time first_admitted_at);

void apply_timers(Options& options, Timer& timer);

/// Acts on the verdicts for an option that holds quota and is not running.
void apply_verdicts(Option& option, Time now);

}  // namespace berth::engine
