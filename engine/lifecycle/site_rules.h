#pragma once

// What the site's rules do to a workload as time passes. Each function returns whether it changed anything.

#include "engine/snapshot/state.h"

namespace berth::engine {

/// Has the rules asked again about one that was passed over until now.
bool end_pass_over(State& state, const Workload& workload, Timer& timer);

/// Keeps a waiting workload out of its queue unless the NodeReservation that it names is open to it.
bool await_reservation(State& state, const Workload& workload, Timer& timer);

/// In words, for one that is kept out in that way.
std::string why_it_awaits_reservation(const State& state, const Workload& workload);

/// Stops a holder in time for a reservation of its nodes, and at the end of its own.
bool follow_calendar(State& state, const Workload& workload, Timer& timer);

/// Wakes those who could preempt an admitted workload, once it has had its minimum run.
bool end_protection(State& state, const Workload& workload, Timer& timer);

}  // namespace berth::engine
