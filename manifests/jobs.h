#pragma once

// Jobs and JobSets of Kubernetes.

#include "manifests/field.h"

namespace berth::manifests {

// The fields that go into the annotation berth/run-policy as they are.
inline constexpr auto job_rule_fields =
    named("parallelism", "completions", "completionMode", "backoffLimit", "backoffLimitPerIndex", "maxFailedIndexes",
          "activeDeadlineSeconds", "podFailurePolicy", "successPolicy");
inline constexpr auto job_set_rule_fields = named("successPolicy", "failurePolicy", "startupPolicy", "coordinator");

/// The admission gate of a job that may run no pod.
inline constexpr std::string_view paused_gate = "berth/parallelism-is-0";

// Each checks a job and rewrites it, in place, as the Workload that it is in berth.
void job_to_workload(const Field& job);
void job_set_to_workload(const Field& job_set);

}  // namespace berth::manifests
