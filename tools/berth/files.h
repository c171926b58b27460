#pragma once

// The files that a command is given.

#include <berth/requests.h>

#include "base/text.h"

namespace berth::tools {

inline constexpr const char* files_help = "A manifest, a folder of them, or - for standard input; may be repeated";

inline bool has_manifest_ending(std::string_view path) {
  const std::string lower = lowercase(path);
  return lower.ends_with(".yaml") || lower.ends_with(".yml") || lower.ends_with(".json");
}

/// What the arguments of -f name.
std::vector<File> read_files(const std::vector<std::string>& arguments);

}  // namespace berth::tools
