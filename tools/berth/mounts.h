#pragma once

// What a job in an image sees of its node.

#include <berth/requests.h>

namespace berth::tools {

/// Gives a job the values of --mount, and if it has an image, its `directory` and the present one where they are.
/// Throws UsageError.
void read_mounts(const std::vector<std::string>& given, bool has_chosen_directory, Job& job);

}  // namespace berth::tools
