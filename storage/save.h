#pragma once

// From the engine's changes to the tables.

#include "engine/snapshot/changes.h"
#include "storage/sql.h"

namespace berth::storage {

/// Writes the changes, inside the caller's transaction.
void save(Sql& sql, const engine::Changes& changes, Time now);

void save_reservation(Sql& sql, const engine::ReservationChange& change);

/// For one of Changes::unstored_wakes.
void save_wake(Sql& sql, const std::string& queue);

}  // namespace berth::storage
