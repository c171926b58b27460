#pragma once

// `berth verify`, and the check of every backup.

#include "storage/definitions.h"

namespace berth::storage {

/// SQLite's own checks, and berth's invariants. Returns a line for each fault, and at most ten of one sort.
std::vector<std::string> find_faults(Sql& sql, Definitions& definitions);

}  // namespace berth::storage
