#pragma once

// The name, labels and annotations that a pod would have in Kubernetes. Its variables and kubectl see the same ones.

#include "engine/model/workload.h"

namespace berth::api {

/// It is the same for each run of one task.
struct PodIdentity {
  std::string name;
  std::string uid;
  engine::Labels labels;
  engine::Labels annotations;
};

/// The workload need not hold quota.
PodIdentity identity_of(const engine::Workload& workload, std::size_t pod_set, int task);

}  // namespace berth::api
