#pragma once

// The part that Workloads, Jobs and Pods share.

#include "engine/model/definition.h"
#include "manifests/field.h"

namespace berth::manifests {

/// Reads `metadata` and `spec` of a pod template, or of a Pod.
engine::PodTemplate read_pod(const Field& pod);

}  // namespace berth::manifests
