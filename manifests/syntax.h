#pragma once

// The two parsers behind documents.h.

#include "manifests/documents.h"

namespace berth::manifests {

struct SyntaxError {
  int line = 1;
  std::string message;
};

Json parse_json(const std::string& text);
Json parse_yaml(const std::string& text);
int json_line(const std::string& text, const Path& path);
int yaml_line(const std::string& text, const Path& path);

}  // namespace berth::manifests
