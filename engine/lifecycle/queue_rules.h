#pragma once

// What the state of its queues and flavors means for a workload.

#include "engine/lifecycle/transitions.h"

namespace berth::engine {

/// Whether one of its queues is stopped or gone, so that a reservation that is not admitted yet must be given back.
bool queue_refuses_reservations(State& state, const Workload& workload);

/// The eviction that a draining queue asks for.
std::optional<Eviction> drained_by(State& state, const Workload& workload);

/// Whether an assignment lists other levels than its flavor's Topology would list now.
bool has_outdated_levels(const Admission& admission, const Objects& objects);

/// Something that keeps a workload waiting whatever quota is free.
struct Hindrance {
  std::string_view reason;
  std::string message;
};

std::optional<Hindrance> hindrance_of(State& state, const Workload& workload);

/// Whether hindrance_of() can give this reason.
bool is_hindrance(std::string_view reason);

/// Makes it the reason that the workload's QuotaReserved condition gives.
void note_hindrance(State& state, const Workload& workload, Hindrance hindrance);

}  // namespace berth::engine
