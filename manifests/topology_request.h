#pragma once

// How close together the pods of a pod set want to be.

#include "engine/model/definition.h"
#include "manifests/field.h"

namespace berth::manifests {

/// The `topologyRequest` of a pod set of `count` pods.
engine::TopologyRequest read_topology_request(const Field& request, int count);

/// Writes the request that a pod template's annotations make into the pod set, if they make one.
void translate_topology_annotations(const Field& annotations, const Field& pod_set);

/// A group is exactly two pod sets, one of them a single pod, that ask for the same level.
void check_groups(const std::vector<engine::PodSet>& pod_sets, const std::vector<Field>& fields);

/// Annotations spell booleans as Go does.
bool annotation_boolean(const Field& annotation);

bool asks_for_topology(const engine::Labels& annotations);

}  // namespace berth::manifests
