#include "manifests/documents.h"

#include <berth/error.h>

#include <nlohmann/json.hpp>

#include "engine/model/text.h"
#include "manifests/syntax.h"

namespace berth::manifests {
namespace {

/// JSON is YAML too, but its own parser is some fifty times as fast.
bool is_json(std::string_view text) {
  text = trim(without_byte_order_mark(text));
  return text.starts_with('{') && trim(text.substr(1)).starts_with('"') &&
         text.find("\n---") == std::string_view::npos && text.find("\n#") == std::string_view::npos;
}

}  // namespace

void refuse_size(const std::string& file) {
  throw Error(Error::Code::Invalid, cat(file, " has ", file_limit_bytes >> 20U, " MiB or more; split it"));
}

Json parse_documents(const std::string& file, const std::string& text) {
  if (text.size() >= file_limit_bytes) refuse_size(file);
  try {
    return is_json(text) ? parse_json(text) : parse_yaml(text);
  } catch (const SyntaxError& error) {
    throw Error(Error::Code::Invalid, cat(file, ":", error.line, ": ", error.message));
  }
}

std::string valid_text(const std::string& bytes) {
  std::string text = Json::parse(Json(bytes).dump(-1, ' ', false, Json::error_handler_t::replace));
  std::erase(text, '\0');
  return text;
}

int line_of(const std::string& text, const Path& path) {
  return is_json(text) ? json_line(text, path) : yaml_line(text, path);
}

}  // namespace berth::manifests
