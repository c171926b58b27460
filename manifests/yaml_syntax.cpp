#include <yaml-cpp/yaml.h>

#include <nlohmann/json.hpp>

#include "engine/model/lookup.h"
#include "engine/model/text.h"
#include "manifests/syntax.h"

namespace berth::manifests {
namespace {

[[noreturn]] void fail(const YAML::Mark& where, std::string message) {
  throw SyntaxError{std::max(where.line, 0) + 1, std::move(message)};
}

bool is_too_deep(const YAML::Exception& error) { return error.msg == YAML::ErrorMsg::BAD_FILE; }

/// YAML takes a lone CR for the end of a line, and yaml-cpp does not.
std::vector<YAML::Node> load_documents(std::string text) {
  if (!contains(text, '\n') && !contains(text, '\0')) std::ranges::replace(text, '\r', '\n');
  return YAML::LoadAll(text);
}

/// yaml-cpp scans brackets to their end before it minds their depth, so the beginning of a long text is tried alone.
void check_depth_early(const std::string& text) {
  constexpr std::size_t beginning_bytes = 16384;
  try {
    if (text.size() > 4 * beginning_bytes) YAML::LoadAll(text.substr(0, beginning_bytes));
  } catch (const YAML::Exception& error) {
    if (is_too_deep(error)) throw;
  }
}

bool is_plain(const YAML::Node& scalar) { return scalar.Tag() == "?"; }

/// Only what prints as it was written gets a type. Anything else, such as `no` or `007`, is left to its reader.
Json typed(const std::string& text) {
  if (text == "true" || text == "false") return text == "true";
  const auto number = parse_integer(text);
  return number && cat(*number) == text ? Json(*number) : Json(text);
}

class Converter {
 public:
  /// Aliases may repeat much of a text, but not without end.
  explicit Converter(std::size_t text_size) : budget_(2'000'000 + 16 * text_size) {}

  Json convert(const YAML::Node& node, std::size_t depth) {
    const std::size_t cost = 8 + (node.IsScalar() ? node.Scalar().size() : 0);
    if (cost > budget_) fail(node.Mark(), "aliases expand to more than 16 times the size of the file");
    if (depth > deepest_nesting) fail(node.Mark(), cat("nested more than ", deepest_nesting, " levels deep"));
    budget_ -= cost;

    if (node.IsScalar()) return is_plain(node) ? typed(node.Scalar()) : Json(node.Scalar());
    if (node.IsMap()) return convert_map(node, depth);
    if (!node.IsSequence()) return nullptr;
    Json items = Json::array();
    for (const YAML::Node& item : node) items.push_back(convert(item, depth + 1));
    return items;
  }

 private:
  Json convert_map(const YAML::Node& node, std::size_t depth) {
    Json::object_t own;
    Json::array_t inherited;
    for (const auto& entry : node) {
      const YAML::Node& key = entry.first;
      if (!key.IsScalar()) fail(key.Mark(), "a key must be text");
      Json value = convert(entry.second, depth + 1);
      if (key.Scalar() == "<<" && is_plain(key)) {
        for (Json& map : value.is_array() ? value : value = Json::array({value})) {
          if (!map.is_object()) fail(key.Mark(), "<< takes a map, or a list of maps");
          inherited.push_back(std::move(map));
        }
      } else if (!own.emplace(key.Scalar(), std::move(value)).second) {
        fail(key.Mark(), cat("the key \"", key.Scalar(), "\" appears twice"));
      }
    }
    for (Json& map : inherited) own.merge(map.get_ref<Json::object_t&>());
    return own;
  }

  std::size_t budget_;
};

int line_below(const YAML::Node& node, int line, Path::const_iterator step, Path::const_iterator end) {
  if (step == end) return line;
  if (node.IsMap()) {
    for (const auto& entry : node) {
      if (entry.first.Scalar() == *step) return line_below(entry.second, entry.first.Mark().line + 1, step + 1, end);
    }
  }
  const auto index = static_cast<std::size_t>(parse_integer(*step).value_or(-1));
  if (!node.IsSequence() || index >= node.size()) return line;
  return line_below(node[index], node[index].Mark().line + 1, step + 1, end);
}

/// Whether some YAML reader would take this text for something else.
bool needs_quotes(const std::string& text) {
  bool as_boolean = false;
  return text.empty() || std::string_view("0123456789+-.~=<").find(text[0]) != std::string_view::npos ||
         YAML::convert<bool>::decode(YAML::Node(text), as_boolean);
}

void emit_text(YAML::Emitter& out, const std::string& text) {
  if (needs_quotes(text)) out << YAML::DoubleQuoted;
  out << text;
}

void emit(YAML::Emitter& out, const Json& value) {
  if (value.is_structured() && value.empty()) out << YAML::Flow;
  if (value.is_object()) {
    out << YAML::BeginMap;
    for (const auto& [key, item] : value.get_ref<const Json::object_t&>()) {
      emit_text(out, key);
      emit(out, item);
    }
    out << YAML::EndMap;
  } else if (value.is_array()) {
    out << YAML::BeginSeq;
    for (const Json& item : value) emit(out, item);
    out << YAML::EndSeq;
  } else if (value.is_string()) {
    emit_text(out, value.get_ref<const std::string&>());
  } else if (value.is_null()) {
    out << YAML::Null;
  } else {
    out << value.dump();
  }
}

}  // namespace

Json parse_yaml(const std::string& text) {
  try {
    check_depth_early(text);
    Converter converter(text.size());
    Json documents = Json::array();
    for (const YAML::Node& document : load_documents(text)) documents.push_back(converter.convert(document, 1));
    return documents;
  } catch (const YAML::Exception& error) {
    fail(error.mark, is_too_deep(error) ? cat("nested more than ", deepest_nesting, " levels deep") : error.msg);
  }
}

int yaml_line(const std::string& text, const Path& path) {
  const YAML::Node document = load_documents(text).at(std::stoul(path.at(0)));
  return line_below(document, document.Mark().line + 1, path.begin() + 1, path.end());
}

std::string to_yaml(const Json& value) {
  YAML::Emitter out;
  emit(out, value);
  return cat(out.c_str(), "\n");
}

}  // namespace berth::manifests
