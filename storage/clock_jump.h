#pragma once

// The half of a clock's jump that the engine's state does not hold.

#include "storage/objects.h"

namespace berth::storage {

/// Moves the times of unfinished work that are not part of a status along with the clock, and records the jump. So the
/// order of a queue stays as it is, and nobody is charged for time that did not pass.
void shift_unfinished(Sql& sql, Seconds jump, const Signature& signature);

}  // namespace berth::storage
