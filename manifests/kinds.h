#pragma once

// Which reader an object goes to.

#include <optional>

#include "engine/model/site.h"
#include "manifests/field.h"

namespace berth::manifests {

/// Tells from `apiVersion` and `kind` how an object is to be read, and notes that in `reading`.
/// Nothing, after a warning, for a kind that berth knows and has no use for. A Job or JobSet is a Workload.
std::optional<engine::Kind> identify(const Field& object, Reading& reading);

/// Any kind but Workload.
engine::Object read_object(engine::Kind kind, const Field& object);

}  // namespace berth::manifests
