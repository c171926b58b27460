#pragma once

// What the head of a queue asks for in a round, before it meets the other heads.

#include "engine/flavors/flavor_assigner.h"

namespace berth::engine {

/// The best that a waiting workload can get as things are, and whom it would have to evict for that.
struct Nomination {
  Assignment assignment;
  Victims victims;

  [[nodiscard]] bool viable() const { return assignment.mode == Mode::Fit || !victims.empty(); }
};

/// Tries the full size, by preemption if need be, and only then fewer pods. Leaves the snapshot as it was.
Nomination nominate(const Attempt& attempt);

/// Why a head is not looked at.
enum class Refusal : std::uint8_t { CheckNotReset, NamespaceNotSelected, RequestAboveLimit, TimeLimitTooLong };

std::optional<Refusal> refusal_of(const WorkloadSnapshot& workload, const ClusterQueueSnapshot& queue,
                                  const Objects& objects);

/// False once it has preempted too often, and for a while after another of its options has preempted.
bool may_preempt(const Workload& workload, const Option* option);

}  // namespace berth::engine
