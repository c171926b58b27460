#pragma once

// Kueue's objects as v1beta1 has them, for the files that still name that version.

#include "base/json.h"

namespace berth::api::kubernetes {

inline void to_old_version(Json& object) {
  object["apiVersion"] = "kueue.x-k8s.io/v1beta1";
  if (!object.contains("spec")) return;
  Json& spec = object["spec"];
  if (spec.contains("cohortName")) spec["cohort"] = spec["cohortName"];
  if (spec.contains("priorityClassRef")) {
    const Json& reference = spec["priorityClassRef"];
    spec["priorityClassName"] = reference["name"];
    spec["priorityClassSource"] = reference["kind"] == "PriorityClass" ? "scheduling.k8s.io/priorityclass"
                                                                       : "kueue.x-k8s.io/workloadpriorityclass";
  }
  spec.erase("cohortName");
  spec.erase("priorityClassRef");
}

}  // namespace berth::api::kubernetes
