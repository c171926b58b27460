#pragma once

// Warnings of what a manifest counts on outside its fields: the annotations of other controllers, and DNS names.

#include "engine/model/definition.h"
#include "manifests/field.h"

namespace berth::manifests {

void warn_of_idle_wishes(const Field& spec, const engine::Definition& definition);

/// For the metadata of a JobSet's job template.
void warn_of_idle_template(const Field& metadata);

/// Where the commands and variables of a pod name other pods, by `service` or by any name that ends in .svc.
void warn_of_dns_names(const Field& at, const engine::PodTemplate& pod, const std::string& service);

}  // namespace berth::manifests
