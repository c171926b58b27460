#include "storage/condition_text.h"

namespace berth::storage {

using namespace engine;

namespace {

void append_field(std::string& text, std::string_view field, char end) {
  const auto is_special = [](char letter) { return letter == '\t' || letter == '\n' || letter == '\\'; };
  for (auto special = std::ranges::find_if(field, is_special); special != field.end();
       special = std::ranges::find_if(field, is_special)) {
    text.append(field.begin(), special).append(*special == '\t' ? "\\t" : *special == '\n' ? "\\n" : "\\\\");
    field = {special + 1, field.end()};
  }
  text.append(field).push_back(end);
}

std::string_view take_field(std::string_view& text, char end) {
  const std::string_view field = text.substr(0, text.find(end));
  text = text.substr(field.size() + 1);
  return field;
}

std::string unescaped(std::string_view field) {
  std::string text(field);
  for (auto at = text.find('\\'); at != std::string::npos; at = text.find('\\', at + 1)) {
    const char letter = text.at(at + 1);
    text.replace(at, 2, 1, letter == 't' ? '\t' : letter == 'n' ? '\n' : letter);
  }
  return text;
}

}  // namespace

std::string write_conditions(const Conditions& conditions) {
  std::string text;
  text.reserve(128 * conditions.all().size());
  for (const auto& [type, status, reason, message, since] : conditions.all()) {
    text.append(type).append("\t").append(name_of(status)).append("\t").append(SortableTime(since).text()).append("\t");
    append_field(text, reason, '\t');
    append_field(text, message, '\n');
  }
  return text;
}

Conditions read_conditions(std::string_view text) {
  Conditions conditions;
  while (!text.empty()) {
    Condition condition{.type = std::string(take_field(text, '\t')),
                        .status = from_name<Truth>(take_field(text, '\t')).value()};
    condition.since = parse_sortable_time(take_field(text, '\t')).value();
    condition.reason = unescaped(take_field(text, '\t'));
    condition.message = unescaped(take_field(text, '\n'));
    conditions.set(std::move(condition));
  }
  return conditions;
}

}  // namespace berth::storage
