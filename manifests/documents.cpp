#include "manifests/documents.h"

#include <berth/error.h>

#include <nlohmann/json.hpp>

#include "base/lookup.h"
#include "base/text.h"
#include "manifests/syntax.h"

namespace berth::manifests {
namespace {

/// JSON is YAML too, but its own parser is some fifty times as fast.
bool is_json(std::string_view text) {
  text = trim(without_byte_order_mark(text));
  return text.starts_with('{') && trim(text.substr(1)).starts_with('"') &&
         text.find("\n---") == std::string_view::npos && text.find("\n#") == std::string_view::npos;
}

/// For the commonest slips, of which the parsers name only the symptom.
std::string_view hint_for(const SyntaxError& error, std::string_view text) {
  if (text.starts_with("SQLite format 3")) return "; this is a database, and no manifest";
  if (is_json(text))
    return error.message.find("unexpected") == std::string::npos ? "" : "; is a comma missing, or one too many?";
  if (text.find(":\u00A0") != std::string_view::npos) return "; a no-break space follows a colon in this file";
  for (int line = 1; line < error.line; ++line) text.remove_prefix(text.find('\n') + 1);
  if (text.starts_with("```")) return "; remove this fence of Markdown";
  if (contains(text.substr(0, text.find_first_not_of(" \t")), '\t')) return "; indent with spaces, not tabs";
  return "";
}

}  // namespace

Json parse_documents(const std::string& file, const std::string& text) {
  if (text.size() >= file_limit_bytes) refuse_size(file);
  try {
    return is_json(text) ? parse_json(text) : parse_yaml(text);
  } catch (const SyntaxError& error) {
    throw Error(Error::Code::Invalid, formatted("{}:{}: {}{}", file, error.line, error.message, hint_for(error, text)));
  }
}

int line_of(const std::string& text, const Path& path) {
  return is_json(text) ? json_line(text, path) : yaml_line(text, path);
}

}  // namespace berth::manifests
