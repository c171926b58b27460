#pragma once

// Whether a workload may start without delaying one that has a promise.

#include "engine/backfill/forecast.h"

namespace berth::engine {

enum class Placing : std::uint8_t { MayChange, Stays };

/// True if it will be gone by the promised time, or leaves the promised workload able to fit then; and if it takes
/// no part of a limit or a Budget that that one needs. What the nominee
/// itself holds must have been taken out of the snapshot.
bool keeps_promise(const Attempt& attempt, const Forecast& promise, Nomination& nomination, Placing placing);

}  // namespace berth::engine
