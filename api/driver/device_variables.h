#pragma once

// How a pod is told which GPUs are its own.

#include <berth/executor.h>

#include <set>

#include "engine/model/objects.h"

namespace berth::api {

std::vector<std::string> ids_of(const std::vector<engine::Device>& devices,
                                bool (*is_wanted)(std::string_view resource));

/// A vendor's variable hides every GPU that it does not list. So it is set only where berth hands out that vendor's
/// GPUs, and has found an id for each that the pod asks for.
Environment device_variables(const engine::Node& node, const Amounts& request,
                             const std::vector<engine::Device>& assigned);

/// The kinds of whole GPU that some Node hands out. Several Nodes can be one machine, so any of them counts.
std::set<std::string> gpu_kinds_of(const ByName<engine::Node>& nodes);
/// Those of `kinds` of which berth knows exactly what the pod needs. A MIG slice does not say which GPU it is on.
std::vector<std::string> guarded_resources(const std::set<std::string>& kinds, const Amounts& request,
                                           const std::vector<engine::Device>& assigned);

}  // namespace berth::api
