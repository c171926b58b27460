#pragma once

// Keeps a pod from opening its neighbours' GPUs, which a variable only asks it not to do.

#include <berth/executor.h>
#include <sys/types.h>

#include <filesystem>

namespace berth::pod {

/// The device nodes of the guarded kinds of GPU that are not the pod's. None of a kind if one of the pod's own cannot
/// be told from its id.
std::vector<dev_t> devices_of_others(const Launch& launch);

/// Throws Error.
void close_devices(const std::filesystem::path& cgroup, bool unified, const std::vector<dev_t>& devices);

/// A driver numbers only the GPUs that it can open. So once the others are closed, the pod's own are 0, 1, 2 and so on.
void renumber_visible_devices(const Launch& launch, Environment& environment);

}  // namespace berth::pod
