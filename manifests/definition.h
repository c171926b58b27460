#pragma once

// The part of a Workload that is stored once for all that are alike.

#include "engine/model/definition.h"
#include "manifests/field.h"

namespace berth::manifests {

inline constexpr std::string_view allowed_flavors_key = "kueue.x-k8s.io/workload-allowed-resource-flavors";
inline constexpr std::string_view gates_key = "kueue.x-k8s.io/admission-gated-by";

/// How the workload is run, as JSON. It is an annotation so that a job of any origin is a plain Workload to others.
inline constexpr std::string_view run_policy_key = "berth/run-policy";

/// The fields of a Job or a JobSet that berth has no use for, as JSON, so that it can be shown as it was posted.
inline constexpr std::string_view as_posted_key = "berth/as-posted";

inline constexpr std::string_view own_domain_key = "alpha.jobset.sigs.k8s.io/exclusive-topology";

inline constexpr std::size_t most_pod_sets = 18;

/// From a Workload's `metadata` and `spec`.
engine::Definition read_definition(const Field& metadata, const Field& spec);

/// What read_definition() looks at, as one map.
Json definition_document(const Field& metadata, const Field& spec);

/// The inverse, for a stored document.
engine::Definition parse_definition(const std::string& document);

/// Whether they are the same but for labels, and annotations that mean nothing to a workload that has finished.
bool differ_only_in_remarks(const std::string& a, const std::string& b);

/// Whether two stored documents describe the same pods.
bool same_pod_sets(const std::string& a, const std::string& b);

}  // namespace berth::manifests
