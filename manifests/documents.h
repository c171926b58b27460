#pragma once

// Text to trees and back, for JSON and YAML alike.

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "base/input_limits.h"
#include "base/json.h"

namespace berth::manifests {

/// Keys and indexes, from the list of a text's documents down.
using Path = std::vector<std::string>;

inline constexpr std::size_t deepest_nesting = 100;

/// The documents of a JSON or YAML text, as an array; an empty one is null. A number that is not a plain integer
/// stays text, so that nothing is rounded. Throws berth::Error, naming `file` and the line.
Json parse_documents(const std::string& file, const std::string& text);

/// The line of the value at this path, or of the nearest one above it.
int line_of(const std::string& text, const Path& path);

}  // namespace berth::manifests
