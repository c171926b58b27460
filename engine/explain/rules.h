#pragma once

// The part of an explanation that gives the figures and the times of the site's rules.

#include <berth/standings.h>

#include "engine/explain/name_filter.h"
#include "engine/round/outcomes.h"

namespace berth::engine {

Hindrance explain_objection(const Objection& objection, const Workload& workload, const ClusterQueueSnapshot& queue);

/// For one that fits only with nodes that are set aside.
Hindrance explain_reserved_nodes(const Policy& policy, const WorkloadSnapshot& waiter);

/// When enough holders will have had their minimum run for it to preempt them; nothing if that is not what it waits
/// for.
std::optional<Time> when_it_may_preempt(Snapshot& snapshot, const WorkloadSnapshot& waiter);

/// In words, if it needs more than its queue allows its user.
std::optional<std::string> exceeds_user_limit_alone(Snapshot& snapshot, const WorkloadSnapshot& workload,
                                                    const ClusterQueueSnapshot& queue);

/// Those of these workloads that a rule keeps out. Only the first of its kind has that in its status.
std::vector<PassedOver> passed_over_among(State& state, const std::vector<WorkloadId>& ids);

/// By workload; without a time where none can be given.
using Promises = std::map<WorkloadId, std::optional<Time>>;

/// Those of all Backfill queues, as the next cycle will find them.
Promises promises_of(State& state);

/// A sentence for each that is no longer as it was.
std::vector<std::string> moved_promises(State& state, const Promises& before, const NameFilter& names);

}  // namespace berth::engine
