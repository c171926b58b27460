#include "manifests/kinds.h"

#include <stdexcept>

#include "manifests/manifest.h"
#include "manifests/site_objects.h"

namespace berth::manifests {

using namespace engine;

namespace {

constexpr auto unused_kinds =
    named("ProvisioningRequestConfig", "ProvisioningRequest", "MultiKueueConfig", "MultiKueueCluster", "RuntimeClass",
          "ResourceQuota", "Secret", "Service", "ServiceAccount", "Role", "RoleBinding", "ClusterRole",
          "ClusterRoleBinding", "PersistentVolume", "PersistentVolumeClaim", "Event", "CustomResourceDefinition",
          "DeviceClass", "ResourceClaim", "ResourceClaimTemplate", "Kustomization");

constexpr auto job_kinds = named("Job", "JobSet");
constexpr auto job_versions = named("batch/v1", "jobset.x-k8s.io/v1alpha2");

}  // namespace

std::string_view api_version_of(Kind kind) {
  if (kind == Kind::Configuration) return "config.kueue.x-k8s.io/v1beta2";
  if (kind == Kind::Budget || kind == Kind::NodeReservation || kind == Kind::Hook) return "berth/v1";
  if (kind == Kind::PriorityClass) return "scheduling.k8s.io/v1";
  return kind <= Kind::Pod ? "v1" : kueue_version;
}

std::optional<Kind> identify(const Field& object, Reading& reading) {
  const std::string name = object["kind"].text();
  if (const auto* unused = std::ranges::find(unused_kinds, name); unused != unused_kinds.end()) {
    reading.kind = *unused;
    object.warn("berth has no use for this kind, and skips it");
    return std::nullopt;
  }
  if (const auto* job = std::ranges::find(job_kinds, name); job != job_kinds.end()) {
    reading.kind = *job;
    reading.strict = false;
    object["apiVersion"].one_of(std::span(job_versions).subspan(static_cast<std::size_t>(job - job_kinds.begin()), 1));
    return Kind::Workload;
  }

  const auto kind = from_name<Kind>(name);
  if (!kind) {
    constexpr auto own = names_of(Kind{});
    std::vector known(own.begin(), own.end());
    known.insert(known.end(), job_kinds.begin(), job_kinds.end());
    object["kind"].fail(formatted("berth cannot read a {}{}", name, suggestion(name, known)));
  }
  const std::string_view current = api_version_of(*kind);
  const std::string old = cat(current.substr(0, current.size() - 1), "1");
  const std::array<std::string_view, 2> versions{current, old};
  reading.kind = name_of(*kind);
  reading.strict = current != "v1" && kind != Kind::PriorityClass;
  reading.old_version = object["apiVersion"].one_of(std::span(versions).first(current == old ? 1 : 2)) == 1;
  return kind;
}

Object read_object(Kind kind, const Field& object) {
  switch (kind) {
    case Kind::Configuration: return read_configuration(object);
    case Kind::Namespace: return read_namespace(object);
    case Kind::LimitRange: return read_limit_range(object);
    case Kind::ConfigMap: return read_config_map(object);
    case Kind::PriorityClass: return read_pod_priority_class(object);
    case Kind::Node: return read_node(object);
    case Kind::Pod: return read_outside_pod(object);
    case Kind::Topology: return read_topology(object);
    case Kind::ResourceFlavor: return read_flavor(object);
    case Kind::AdmissionCheck: return read_admission_check(object);
    case Kind::WorkloadPriorityClass: return read_priority_class(object);
    case Kind::Cohort: return read_cohort(object);
    case Kind::ClusterQueue: return read_cluster_queue(object);
    case Kind::LocalQueue: return read_local_queue(object);
    case Kind::Budget: return read_budget(object);
    case Kind::NodeReservation: return read_node_reservation(object);
    case Kind::Hook: return read_hook(object);
    case Kind::Workload: break;
  }
  throw std::logic_error("a Workload is no site object");
}

}  // namespace berth::manifests
