#include <yaml-cpp/yaml.h>

#include <nlohmann/json.hpp>

#include "base/json.h"
#include "base/text.h"

namespace berth {
namespace {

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

std::string to_yaml(const Json& value) {
  YAML::Emitter out;
  emit(out, value);
  return cat(out.c_str(), "\n");
}

}  // namespace berth
