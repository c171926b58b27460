#pragma once

// The rules by which a Job and a JobSet judge how their pods have ended.

#include "engine/model/definition.h"
#include "manifests/field.h"

namespace berth::manifests {

/// A Job's `podFailurePolicy`.
std::vector<engine::ExitRule> read_exit_rules(const Field& policy, const engine::PodTemplate& pod,
                                              bool has_limit_per_index);

/// A Job's `successPolicy`. One that is not Indexed has no indexes.
std::vector<engine::SuccessRule> read_success_rules(const Field& policy, int indexes);

/// The `rules` of a JobSet's `failurePolicy`.
std::vector<engine::RestartRule> read_restart_rules(const Field& rules, const std::vector<engine::PodSet>& pod_sets);

/// The place of the pod set that it names.
std::size_t read_replicated_job(const Field& name, const std::vector<engine::PodSet>& pod_sets, std::string_view where);

}  // namespace berth::manifests
