#pragma once

// From a pod's row to all that an executor needs, so that no executor has to know the engine.

#include <berth/executor.h>

#include <set>

#include "engine/model/site.h"

namespace berth::api {

PodId pod_id(const engine::Workload& workload, const engine::Pod& pod);

/// Describes pods to an executor. It looks at the assignment and the pods' rows, never at a Topology.
class LaunchBuilder {
 public:
  explicit LaunchBuilder(const engine::Objects& objects) : objects_(objects) {}

  Launch launch(const engine::Workload& workload, const engine::Pod& pod);
  [[nodiscard]] Stop stop(const engine::Workload& workload, const engine::Pod& pod) const;

 private:
  [[nodiscard]] Seconds grace_of(const engine::Workload& workload, const engine::Pod& pod) const;
  Environment variables(const engine::Workload& workload, const engine::Pod& pod);

  const std::set<std::string>& gpu_kinds();

  std::optional<std::set<std::string>> gpu_kinds_;
  const engine::Objects& objects_;

  /// The same for all pods of a pod set, and long.
  std::map<std::pair<engine::WorkloadId, std::size_t>, std::string> node_lists_;
};

}  // namespace berth::api
