#pragma once

// What a variable's `fieldRef` can name, and the labels that the controllers of Kubernetes would give a pod.

#include <cstdint>

#include "base/enum_names.h"

namespace berth {

enum class PodField : std::uint8_t {
  Name,
  Namespace,
  Uid,
  NodeName,
  ServiceAccountName,
  HostIp,
  HostIps,
  PodIp,
  PodIps
};
constexpr auto names_of(PodField) {
  return named("metadata.name", "metadata.namespace", "metadata.uid", "spec.nodeName", "spec.serviceAccountName",
               "status.hostIP", "status.hostIPs", "status.podIP", "status.podIPs");
}

enum class ControllerKey : std::uint8_t {
  PodSet,
  Workload,
  LocalQueue,
  ClusterQueue,
  JobName,
  OldJobName,
  JobUid,
  OldJobUid,
  CompletionIndex,
  IndexFailures,
  IgnoredIndexFailures,
  JobIndex,
  JobSetName,
  JobSetUid,
  ReplicatedJobName,
  Replicas,
  GlobalReplicas,
  JobGlobalIndex,
  JobKey,
  RestartAttempt,
  GroupName,
  GroupReplicas,
  JobGroupIndex,
  Coordinator,
};
constexpr auto names_of(ControllerKey) {
  return named("kueue.x-k8s.io/podset", "kueue.x-k8s.io/workload", "kueue.x-k8s.io/local-queue-name",
               "kueue.x-k8s.io/cluster-queue-name", "batch.kubernetes.io/job-name", "job-name",
               "batch.kubernetes.io/controller-uid", "controller-uid", "batch.kubernetes.io/job-completion-index",
               "batch.kubernetes.io/job-index-failure-count", "batch.kubernetes.io/job-index-ignored-failure-count",
               "jobset.sigs.k8s.io/job-index", "jobset.sigs.k8s.io/jobset-name", "jobset.sigs.k8s.io/jobset-uid",
               "jobset.sigs.k8s.io/replicatedjob-name", "jobset.sigs.k8s.io/replicatedjob-replicas",
               "jobset.sigs.k8s.io/global-replicas", "jobset.sigs.k8s.io/job-global-index",
               "jobset.sigs.k8s.io/job-key", "jobset.sigs.k8s.io/restart-attempt", "jobset.sigs.k8s.io/group-name",
               "jobset.sigs.k8s.io/group-replicas", "jobset.sigs.k8s.io/job-group-index",
               "jobset.sigs.k8s.io/coordinator");
}

/// The path metadata.labels['KEY'], or metadata.annotations['KEY'].
struct MetadataPath {
  bool is_label = false;
  std::string_view key;

  static constexpr std::optional<MetadataPath> parse(std::string_view path) {
    const auto open = path.find("['");
    const std::string_view map = path.substr(0, open);
    if (open == std::string_view::npos || path.size() < open + 4 || !path.ends_with("']") ||
        (map != "metadata.labels" && map != "metadata.annotations"))
      return std::nullopt;
    return MetadataPath{.is_label = map == "metadata.labels", .key = path.substr(open + 2, path.size() - open - 4)};
  }
};

}  // namespace berth
