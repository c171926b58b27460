#pragma once

// A container's variables, and where their values come from.

#include "engine/model/definition.h"
#include "manifests/field.h"

namespace berth::manifests {

/// Those of `envFrom`, and then those of `env`. The pod has its labels and annotations.
std::vector<engine::EnvVar> read_variables(const Field& container, const engine::PodTemplate& pod);

}  // namespace berth::manifests
