#pragma once

// A reader for each kind but Workload. Each takes the whole object, whose metadata has been checked.

#include "engine/model/site.h"
#include "manifests/field.h"
#include "manifests/schema/site.h"

namespace berth::manifests {

/// On a ConfigMap that no admin has made.
inline constexpr std::string_view config_owner_key = "berth/owner";

engine::Configuration read_configuration(const Field& object);
engine::Namespace read_namespace(const Field& object);
engine::LimitRange read_limit_range(const Field& object);
engine::ConfigMap read_config_map(const Field& object);
engine::PodPriorityClass read_pod_priority_class(const Field& object);
engine::Node read_node(const Field& object);
engine::OutsidePod read_outside_pod(const Field& object);
engine::Topology read_topology(const Field& object);
engine::ResourceFlavor read_flavor(const Field& object);
engine::AdmissionCheck read_admission_check(const Field& object);
engine::PriorityClass read_priority_class(const Field& object);
engine::Cohort read_cohort(const Field& object);
engine::ClusterQueue read_cluster_queue(const Field& object);
engine::LocalQueue read_local_queue(const Field& object);
engine::Budget read_budget(const Field& object);
engine::NodeReservation read_node_reservation(const Field& object);
engine::Hook read_hook(const Field& object);

engine::PerUser read_per_user(const Field& block, const engine::ClusterQueue& queue);
engine::OptionPolicy read_option_policy(const Field& policy, const engine::ClusterQueue& queue);

/// Distinct names, each one of `flavors`.
std::vector<std::string> read_own_flavors(const Field& list, const std::vector<std::string>& flavors);

/// The top-level keys of most kinds.
inline void expect_spec_and_status(const Field& object) {
  object.expect({"apiVersion", "kind", "metadata", "spec", "status"});
}

}  // namespace berth::manifests
