#pragma once

// Removing what a workload's pods have left on disk.

#include <optional>
#include <string>

#include "base/state_folder.h"

namespace berth::api {

/// Returns, in words, what had to stay. A job decides what lies there, so that must not stop anything.
std::optional<std::string> remove_pod_files(const StateFolder& state, const std::string& workload_uid);

}  // namespace berth::api
