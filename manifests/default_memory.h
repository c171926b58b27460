#pragma once

// A ClusterQueue's defaultMemoryPerCpu is written into a workload's pod sets, so that it keeps what it was given.

#include "manifests/manifest.h"

namespace berth::manifests {

/// What it has been given for each core; nothing if it has been given no default.
std::optional<Quantity> memory_per_cpu_of(const engine::Definition& definition);

/// Whether one of its pod sets asks for cores, and for no memory.
bool lacks_memory(const engine::Definition& definition);

/// The same definition, with so much memory for each core of those pod sets, as a request and a limit.
std::shared_ptr<const WrittenDefinition> with_default_memory(const WrittenDefinition& written, const Quantity& per_cpu,
                                                             const engine::Objects& objects);

}  // namespace berth::manifests
