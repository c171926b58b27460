#pragma once

// JSON trees, and their way out as text. Users' bytes need not be UTF-8, which a plain dump() would throw at.

#include <nlohmann/json.hpp>
#include <string>

namespace berth {

using Json = nlohmann::json;

/// With U+FFFD for whatever is not UTF-8.
std::string json_text(const Json& value);
/// Likewise, and without null bytes.
std::string valid_text(const std::string& bytes);

std::string to_yaml(const Json& value);

}  // namespace berth
