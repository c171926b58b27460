#pragma once

// Readers for the parts that many kinds share.

#include "engine/model/conditions.h"
#include "engine/model/selectors.h"
#include "manifests/field.h"

namespace berth::manifests {

engine::Labels read_labels(const Field& map, std::size_t most = Field::any_number);
engine::Labels read_annotations(const Field& map);
engine::LabelSelector read_label_selector(const Field& selector);
std::optional<std::vector<engine::AffinityTerm>> read_required_affinity(const Field& affinity);
std::vector<engine::Taint> read_taints(const Field& list, std::size_t most = Field::any_number);

/// As in a pod template, where Kubernetes does not check them.
engine::Tolerations read_pod_tolerations(const Field& list);

/// As in a flavor or a check's update.
engine::Tolerations read_checked_tolerations(const Field& list);

Resources read_resources(const Field& map);
engine::Conditions read_conditions(const Field& list);
engine::Truth read_truth(const Field& status);

extern const Grammar device_text;

}  // namespace berth::manifests
