#pragma once

// From the nodes, partitions and switches of a Slurm site to the manifests of a berth site.

#include <nlohmann/json.hpp>

#include "base/json.h"
#include "tools/slurm/syntax/configuration.h"

namespace berth::slurm {

struct Conversion {
  Json items;      ///< The objects.
  Words left_out;  ///< A line for each thing that they do not say.
};

/// The lines are those of slurm.conf and topology.conf together. Throws Refusal.
Conversion convert_configuration(std::vector<ConfigurationLine> lines);

}  // namespace berth::slurm
