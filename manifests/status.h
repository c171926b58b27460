#pragma once

// A workload's status to and from JSON.

#include "manifests/admission.h"

namespace berth::manifests {

/// The workload needs its spec already. Returns whether the status is in the exact form.
bool read_status(const Field& status, engine::Workload& workload);
Json write_status(const engine::Workload& workload, Form form);

Json write_conditions(const engine::Conditions& conditions);
Json write_resources(const Resources& resources);

// The store keeps the parts that are rare, and that nobody filters on, as JSON text. Empty text stands for none.
std::string write_details(const engine::Workload& workload);
void parse_details(const std::string& text, engine::Workload& workload);
std::string write_checks_text(const engine::Checks& checks);
engine::Checks parse_checks(const std::string& text, const engine::Workload& workload);

}  // namespace berth::manifests
