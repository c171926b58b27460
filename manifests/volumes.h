#pragma once

// The volumes of a pod that berth can give a container: hostPath and emptyDir.

#include <berth/records.h>

#include "manifests/field.h"

namespace berth::manifests {

/// By name, each without a target. What cannot be used is left out with a warning, and never refused, since earlier
/// releases have stored these fields unread.
std::map<std::string, Mount> read_volumes(const Field& list);
std::vector<Mount> read_mounts(const Field& list, const std::map<std::string, Mount>& volumes);

}  // namespace berth::manifests
