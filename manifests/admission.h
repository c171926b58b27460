#pragma once

// A workload's `status.admission` to and from JSON.

#include "engine/model/workload.h"
#include "manifests/field.h"

namespace berth::manifests {

/// Kueue's form leaves out what only berth keeps; with that, an import continues exactly where the export was made.
enum class Form : std::uint8_t { Kueue, Exact };

/// `held_from` applies unless the field has a time of its own.
engine::Admission read_admission(const Field& field, const std::vector<engine::PodSet>& pod_sets, Time held_from);
Json write_admission(const engine::Admission& admission, Form form);

/// Whether a placement is still put off for some pod set, as Kueue does for provisioning checks.
bool placement_is_delayed(const Field& admission);

/// The position of the pod set that the field names.
std::size_t read_pod_set_name(const Field& name, const std::vector<engine::PodSet>& pod_sets);

}  // namespace berth::manifests
