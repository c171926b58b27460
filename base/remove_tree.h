#pragma once

// Removing a folder that a job has filled, and may have made read-only.

#include <filesystem>
#include <optional>
#include <string>

namespace berth {

/// Returns, in words, what had to stay.
std::optional<std::string> remove_tree(const std::filesystem::path& top);

}  // namespace berth
