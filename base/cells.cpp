#include "base/cells.h"

#include "base/account.h"
#include "base/lookup.h"
#include "base/quantity.h"
#include "base/text.h"
#include "base/time.h"

namespace berth {

const Json& value_at(const Json& document, const std::string& pointer) {
  static const Json nothing;
  const Json::json_pointer path(pointer);
  return document.contains(path) ? document[path] : nothing;
}

std::string text_at(const Json& document, const std::string& pointer) {
  const Json& value = value_at(document, pointer);
  return value.is_string() ? value.get<std::string>() : value.is_null() ? "" : value.dump();
}

std::string elapsed(const std::string& from, const std::string& to) {
  const auto start = parse_time(from);
  if (!start) return "";
  const auto end = parse_time(to).value_or(wall_time());
  return format_roughly(std::max(Seconds(0), std::chrono::floor<Seconds>(end - *start)));
}

std::string short_time(const std::string& time) {
  return time.empty() ? "" : formatted("{} {}", time.substr(0, 10), time.substr(11, 8));
}

std::string plain_amount(std::string_view resource, const std::string& quantity) {
  const auto parsed = Quantity::parse(quantity);
  if (!parsed) return quantity;
  const auto without_zeros = [](double value, int decimals) {
    std::string text = fixed(value, decimals);
    text.resize(text.find_last_not_of('0') + 1);
    return text.ends_with('.') ? text.substr(0, text.size() - 1) : text;
  };
  double value = parsed->to_double();
  if (resource == cpu_resource) return without_zeros(value, 3);
  const bool is_bytes = resource == "memory" || resource.ends_with("storage") || resource.starts_with("hugepages-");
  constexpr std::size_t short_enough = 5;
  if (!is_bytes || (quantity.size() <= short_enough && std::isdigit(static_cast<unsigned char>(quantity.back())) == 0))
    return quantity;
  std::string_view unit;
  for (const std::string_view larger : {"Ki", "Mi", "Gi", "Ti", "Pi"}) {
    if (value < 1024) break;
    value /= 1024;
    unit = larger;
  }
  return cat(without_zeros(value, 1), unit);
}

std::string as_typed(const std::vector<std::string>& command) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || contains(std::string_view("-_./:=,+@%"), letter);
  };
  std::vector<std::string> words;
  words.reserve(command.size());
  for (const std::string& word : command)
    words.push_back(!word.empty() && std::ranges::all_of(word, is_plain) ? word : shell_quoted(word));
  return join(words, " ");
}

std::string printable(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char byte) { return byte < ' ' || byte == 0x7f; }, ' ');
  return text;
}

}  // namespace berth
