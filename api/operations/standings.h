#pragma once

// The status of Budgets and NodeReservations, which is worked out when it is read.

#include <berth/standings.h>

#include "base/json.h"
#include "engine/snapshot/state.h"

namespace berth::api {

Json budget_status(engine::State& state, const std::string& name);
Json reservation_status(engine::State& state, const std::string& name);

/// Those that exist.
std::vector<std::string> nodes_of(engine::State& state, const engine::Calendar::Booking& booking);

}  // namespace berth::api
