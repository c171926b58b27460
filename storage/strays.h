#pragma once

// What a restored file knows, and what it is told.

#include "storage/objects.h"

namespace berth::storage {

bool has_attempt(Sql& sql, const std::string& workload_uid, int attempt);

/// The time of the scheduler's latest event. A user's may come from a write to a restored copy, before any server.
std::optional<Time> known_until(Sql& sql);

/// Returns false if this attempt has its event already.
bool record_stray(Sql& sql, const std::string& workload_uid, int attempt, bool live, const Signature& signature);

/// Whether `--force` has been used on a stray of this workload.
bool is_stray_killed(Sql& sql, engine::WorkloadId id);

}  // namespace berth::storage
