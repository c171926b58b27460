#pragma once

// This machine as a site, for those who have written no manifests.

#include <cstdint>
#include <string>

#include "base/json.h"

namespace berth::api {

/// The annotation on the ClusterQueue of a site that submit() made by itself.
inline constexpr const char* site_of_one_marker = "berth/site-of-one";

enum class MachineDetail : std::uint8_t {
  OneNode,
  NumaNodes,  ///< A Node for each, with its own cores, memory and GPUs, below a level for the sockets.
};

/// Manifests for this machine: its Nodes, a host-level flavor, and queues named `default`.
Json describe_machine(MachineDetail detail);

}  // namespace berth::api
