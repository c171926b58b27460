#include "manifests/field.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/lookup.h"
#include "base/text.h"

namespace berth::manifests {
namespace {

std::string in_quotes(std::string_view text) {
  constexpr std::size_t longest = 80;
  const Json shown = text.size() > longest ? cat(text.substr(0, longest), "...") : std::string(text);
  return shown.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string not_a_name(std::string_view text, const Grammar& grammar) {
  return formatted("{} is not valid here; use {}", in_quotes(text), grammar.description);
}

}  // namespace

void Field::fail(std::string message) const {
  throw FieldError{.at = anchor_, .key = std::string(missing_key_), .message = std::move(message)};
}

void Field::check(bool holds, std::string_view message) const {
  if (!holds) fail(std::string(message));
}

void Field::warn(std::string_view message) const {
  if (reading_->warnings) reading_->warnings->insert(formatted("{}: {}", reading_->kind, message));
}

const Field& Field::required() const {
  check(value_ != nullptr, "is required");
  return *this;
}

Json& Field::map() const {
  check(json().is_object(), "must be a map");
  return *value_;
}

Field Field::operator[](std::string_view key) const {
  if (!value_) return *this;
  const auto found = map().find(key);
  if (found == value_->end() || found->is_null()) return {nullptr, value_, key, *reading_};
  return {*found, *reading_};
}

void Field::expect(Names known, Names unused) const {
  if (!value_) return;
  auto& members = map().get_ref<Json::object_t&>();
  std::erase_if(members, [&](const auto& member) { return member.second.is_null() && contains(known, member.first); });
  for (const auto& [key, value] : members) {
    if (contains(known, key)) continue;
    if (contains(unused, key)) {
      warn(formatted("berth has no use for the field {}", key));
      continue;
    }
    std::vector<std::string_view> all(known);
    all.insert(all.end(), unused);
    meet_unknown(key, all);
  }
}

void Field::expect(const schema::Type& type) const {
  if (!value_) return;
  auto& members = map().get_ref<Json::object_t&>();
  for (auto next = members.begin(); next != members.end();) {
    const auto given = next++;
    const schema::Member* member = find_by(type, &schema::Member::name, given->first);
    if (!member) {
      std::vector<std::string_view> all;
      for (const schema::Member& each : type) all.push_back(each.name);
      meet_unknown(given->first, all);
    } else if (member->handling == schema::Handling::Acted && given->second.is_null()) {
      members.erase(given);
    } else if (member->handling == schema::Handling::Warned && !given->second.empty()) {
      warn(formatted("berth has no use for the field {}{}{}", member->name, member->note.empty() ? "" : "; ",
                     member->note));
    }
  }
}

void Field::meet_unknown(const std::string& key, const std::vector<std::string_view>& known) const {
  if (reading_->strict)
    throw FieldError{.at = value_, .key = key, .message = formatted("unknown field{}", suggestion(key, known))};
  warn(formatted("unknown field {}{}", key, suggestion(key, known)));
}

void Field::read_copy(const std::function<void(const Field&)>& read) const {
  if (!value_) return;
  Json copy = *value_;
  Reading lenient = *reading_;
  lenient.strict = false;
  try {
    read(Field(copy, lenient));
  } catch (const FieldError& error) {
    if (reading_->is_fresh()) fail(cat(error.key, error.key.empty() ? "" : ": ", error.message));
  }
}

std::vector<Field> Field::items(std::size_t fewest, std::size_t most) const {
  std::vector<Field> fields;
  if (!value_ && fewest == 0) return fields;
  check(json().is_array(), "must be a list");
  if (value_->size() < fewest) fail(formatted("needs at least {}", counted(fewest, "item")));
  if (value_->size() > most) fail(formatted("has {} items; at most {} are allowed", value_->size(), most));
  for (Json& item : *value_) fields.emplace_back(item, *reading_);
  return fields;
}

std::vector<std::pair<std::string, Field>> Field::entries(const Grammar* keys, std::size_t most) const {
  std::vector<std::pair<std::string, Field>> fields;
  if (!value_) return fields;
  if (map().size() > most) fail(formatted("has {} entries; at most {} are allowed", value_->size(), most));
  for (auto& [key, value] : value_->get_ref<Json::object_t&>()) {
    if (keys && !keys->accepts(key)) throw FieldError{.at = value_, .key = key, .message = not_a_name(key, *keys)};
    fields.emplace_back(key, Field(value, *reading_));
  }
  return fields;
}

std::string Field::text() const {
  Json& value = json();
  check(!value.is_structured(), "must be text");
  if (!value.is_string()) value = value.is_null() ? "" : value.dump();
  const auto& text = value.get_ref<const std::string&>();
  check(text.find('\0') == std::string::npos, "must not contain a NUL character");
  return text;
}

std::string Field::text(const Grammar& grammar) const {
  std::string value = text();
  if (!grammar.accepts(value)) fail(not_a_name(value, grammar));
  return value;
}

std::string Field::text_of_length(std::size_t shortest, std::size_t longest) const {
  std::string value = text();
  if (value.size() < shortest || value.size() > longest)
    fail(formatted("must have {} to {} characters", shortest, longest));
  return value;
}

std::vector<std::string> Field::texts(const Grammar* grammar) const {
  std::vector<std::string> values;
  for (const Field& item : items()) values.push_back(grammar ? item.text(*grammar) : item.text());
  return values;
}

std::int64_t Field::long_integer(std::int64_t least) const {
  const std::string written = text();
  const auto number = parse_integer(written);
  if (!number) fail(formatted("{} is not a whole number", in_quotes(written)));
  if (*number < least) fail(formatted("must be at least {}", least));
  *value_ = *number;
  return *number;
}

int Field::integer(int least, int most) const {
  const std::int64_t number = long_integer(least);
  if (number > most) fail(formatted("must be at most {}", most));
  return static_cast<int>(number);
}

std::optional<int> Field::optional_integer(int least) const {
  return value_ ? std::optional(integer(least)) : std::nullopt;
}

bool Field::boolean() const {
  const std::string word = text();
  const bool yes = contains(std::array{"true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON"}, word);
  const bool no = contains(std::array{"false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF"}, word);
  if (!yes && !no) fail(formatted("{} is neither true nor false", in_quotes(word)));
  *value_ = yes;
  return yes;
}

double Field::real() const {
  const std::string written = text();
  double number = 0;
  const auto [end, error] = std::from_chars(written.data(), written.data() + written.size(), number);
  if (error != std::errc() || *end != '\0' || !std::isfinite(number))
    fail(formatted("{} is not a number", in_quotes(written)));
  *value_ = number;
  return number;
}

Quantity Field::quantity() const {
  const std::string written = text();
  const auto parsed = Quantity::parse(written);
  if (!parsed) fail(formatted("{} is not a quantity, such as 2, 500m or 16Gi", in_quotes(written)));
  // Past 64 bits the value may have been cut short, and the user's own text says more.
  if (parsed->fits_amount("")) *value_ = parsed->text();
  return *parsed;
}

Quantity Field::non_negative_quantity() const {
  const Quantity value = quantity();
  check(value >= Quantity(), "must not be negative");
  return value;
}

Time Field::time() const {
  const auto parsed = parse_time(text());
  if (!parsed) fail(formatted("{} is not a time, such as 2030-01-31T09:00:00Z", in_quotes(text())));
  *value_ = format_time(*parsed);
  return *parsed;
}

std::optional<Time> Field::optional_time() const { return value_ ? std::optional(time()) : std::nullopt; }

Duration Field::duration() const {
  const auto parsed = parse_duration(text());
  if (!parsed) fail(formatted("{} is not a duration, such as 90s or 1h30m", in_quotes(text())));
  check(*parsed >= Duration(0), "must not be negative");
  return *parsed;
}

std::size_t Field::one_of(std::span<const std::string_view> names) const {
  const std::string word = text();
  const auto found = std::ranges::find(names, word);
  if (found == names.end()) fail(formatted("{} is not one of {}", in_quotes(word), join(names, ", ")));
  return static_cast<std::size_t>(found - names.begin());
}

Field Field::with_default(std::string_view key, std::string_view value) const {
  if ((*this)[key].optional_text().empty()) set(key, value);
  return (*this)[key];
}

Field Field::with_default(std::string_view key, int value) const {
  if (!(*this)[key]) map()[key] = value;
  return (*this)[key];
}

Field Field::map_at(std::string_view key) const {
  if (!(*this)[key]) map()[key] = Json::object();
  return (*this)[key];
}

Field Field::append(std::string_view key) const {
  Json& list = map()[key];
  (*this)[key].check(list.is_null() || list.is_array(), "must be a list");
  return {list.emplace_back(Json::object()), *reading_};
}

void Field::assign(std::string_view value) const { json() = value; }

void Field::set(std::string_view key, std::string_view value) const { map()[key] = value; }

void Field::erase(std::string_view key) const {
  if (value_) map().erase(key);
}

void Field::rename(std::string_view from, std::string_view to) const {
  if (const Field old = (*this)[from]) map()[to] = std::move(old.json());
  erase(from);
}

std::string Distinct::add(const Field& field, std::string name) {
  if (!seen_.insert(name).second) field.fail(formatted("{} appears twice", in_quotes(name)));
  return name;
}

}  // namespace berth::manifests
