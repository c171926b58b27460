#pragma once

// The annotation that says how a workload's pods are run.

#include "engine/model/definition.h"
#include "manifests/field.h"

namespace berth::manifests {

/// From the annotation, which may be absent. The pod sets are told if their replicas want domains of their own.
engine::RunPolicy read_run_policy(const Field& annotation, std::vector<engine::PodSet>& pod_sets);

}  // namespace berth::manifests
