#include "api/kubernetes/resources.h"

#include "manifests/manifest.h"
#include "manifests/schema/jobs.h"
#include "manifests/schema/site.h"

namespace berth::api::kubernetes {

using engine::Kind;
using Form = Resource::Form;
namespace schema = manifests::schema;

namespace {

Resource stored(Kind kind, std::vector<std::string_view> short_names, schema::Type fields,
                std::string_view description) {
  return {.version = manifests::api_version_of(kind),
          .kind = name_of(kind),
          .short_names = std::move(short_names),
          .description = description,
          .fields = fields,
          .is_namespaced = is_namespaced(kind)};
}

std::vector<Resource> own_resources() {
  return {
      stored(Kind::Namespace, {"ns"}, {}, "Labels by which a ClusterQueue selects a namespace."),
      stored(Kind::LimitRange, {"limits"}, schema::limit_range_spec, "Default requests and limits, and their bounds."),
      stored(Kind::ConfigMap, {"cm"}, schema::config_map, "Variables for jobs."),
      stored(Kind::Node, {"no"}, schema::node_spec, "A machine. Its status.allocatable says what it has."),
      stored(Kind::Pod, {"po"}, schema::pod_spec,
             "One task of a workload. One that is applied only takes room on its node, and is not run."),
      stored(Kind::Topology, {"topo"}, schema::topology_spec, "How nodes are grouped, as into racks."),
      stored(Kind::ResourceFlavor, {"rf", "flavor", "flavors"}, schema::flavor_spec,
             "A sort of node, for which there are quotas."),
      stored(Kind::AdmissionCheck, {"ac"}, schema::admission_check_spec,
             "Something that must approve a workload before it starts."),
      stored(Kind::WorkloadPriorityClass, {"wpc"}, schema::workload_priority_class, "A name for a priority."),
      stored(Kind::PriorityClass, {"pc"}, schema::priority_class, "A priority that a pod template can name."),
      stored(Kind::Cohort, {}, schema::cohort_spec, "ClusterQueues that lend each other quota."),
      stored(Kind::ClusterQueue, {"cq"}, schema::cluster_queue_spec,
             "Quotas, and the rules by which workloads get them."),
      stored(Kind::LocalQueue, {"lq", "queue", "queues"}, schema::local_queue_spec,
             "A namespace's way to a ClusterQueue."),
      stored(Kind::Budget, {}, schema::budget_spec, "Hours that may be used in a period."),
      stored(Kind::NodeReservation, {}, schema::node_reservation_spec, "Nodes that are set aside for a time."),
      stored(Kind::Hook, {}, schema::hook_spec, "A program of the site's that berth runs at set moments."),
      stored(Kind::Workload, {"wl", "kwl"}, schema::workload_spec,
             "What is queued and admitted. Each job is one, under its own name."),
      {"batch/v1", "Job", {}, "Pods that run until enough have succeeded.", schema::job_spec, Form::Job, true},
      {"jobset.x-k8s.io/v1alpha2",
       "JobSet",
       {"js"},
       "Jobs that are admitted together.",
       schema::job_set_spec,
       Form::Job,
       true},
      {"v1", "Event", {"ev"}, "Something that has happened to an object.", {}, Form::Event, true}};
}

std::vector<Resource> all_resources() {
  std::vector<Resource> all = own_resources();
  const auto skip = [&](std::string_view version, std::initializer_list<std::string_view> kinds, bool is_namespaced) {
    for (const std::string_view kind : kinds)
      all.push_back(
          {version, kind, {}, "berth has no use for this kind, and skips it.", {}, Form::Skipped, is_namespaced});
  };
  skip("v1", {"Service", "Secret", "ServiceAccount", "PersistentVolumeClaim", "ResourceQuota"}, true);
  skip("v1", {"PersistentVolume"}, false);
  skip("rbac.authorization.k8s.io/v1", {"Role", "RoleBinding"}, true);
  skip("rbac.authorization.k8s.io/v1", {"ClusterRole", "ClusterRoleBinding"}, false);
  skip(manifests::kueue_version, {"ProvisioningRequestConfig"}, false);
  for (Resource each : std::vector(all)) {
    if (std::exchange(each.version, "kueue.x-k8s.io/v1beta1") == manifests::kueue_version)
      all.push_back(std::move(each));
  }
  return all;
}

}  // namespace

Audience Resource::writers() const {
  return form != Form::Stored || kind == "Workload" || kind == "ConfigMap" ? Audience::Submitters : Audience::Admins;
}

std::string Resource::plural() const {
  return kind == "Topology" ? "topologies" : cat(lowercase(kind), kind.ends_with('s') ? "es" : "s");
}

const std::vector<Resource>& resources() {
  static const std::vector<Resource> all = all_resources();
  return all;
}

}  // namespace berth::api::kubernetes
