#include "base/names.h"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <vector>

#include "base/text.h"

namespace berth {
namespace {

bool is_lower_or_digit(char c) { return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9'); }
bool is_letter_or_digit(char c) { return is_lower_or_digit(c) || (c >= 'A' && c <= 'Z'); }

bool is_word(std::string_view text, bool (*is_plain)(char), std::string_view inner_marks) {
  const auto allowed = [&](char c) { return is_plain(c) || inner_marks.find(c) != std::string_view::npos; };
  return !text.empty() && is_plain(text.front()) && is_plain(text.back()) && std::ranges::all_of(text, allowed);
}

bool is_dns_part(std::string_view text) { return is_word(text, is_lower_or_digit, "-"); }
bool is_dns_label(std::string_view text) { return text.size() <= 63 && is_dns_part(text); }
bool is_subdomain(std::string_view text) {
  return text.size() <= 253 && std::ranges::all_of(split(text, '.'), is_dns_part);
}
bool is_plain_name(std::string_view text) { return text.size() <= 63 && is_word(text, is_letter_or_digit, "-_."); }

bool is_qualified_name(std::string_view text) {
  const auto slash = text.find('/');
  return is_plain_name(text.substr(slash + 1)) &&
         (slash == std::string_view::npos || is_subdomain(text.substr(0, slash)));
}

}  // namespace

const Grammar dns_label{
    .accepts = is_dns_label,
    .description = "up to 63 lowercase letters, digits and '-', with a letter or digit at each end"};
const Grammar subdomain{
    .accepts = is_subdomain,
    .description = "up to 253 lowercase letters, digits, '-' and '.', with a letter or digit at each end"};
const Grammar qualified_name{
    .accepts = is_qualified_name,
    .description =
        "an optional 'domain/', then up to 63 letters, digits and '-_.', with a letter or digit at each end"};
const Grammar label_value{.accepts = [](std::string_view text) { return text.empty() || is_plain_name(text); },
                          .description = "up to 63 letters, digits and '-_.', with a letter or digit at each end"};
const Grammar uid_text{
    .accepts = [](std::string_view text) { return text.size() <= 253 && is_word(text, is_letter_or_digit, "-_.:"); },
    .description = "up to 253 letters, digits and '-_.:', with a letter or digit at each end"};

std::size_t edit_distance(std::string_view a, std::string_view b) {
  const auto fold = [](char c) { return std::tolower(static_cast<unsigned char>(c)); };
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (fold(letter) == fold(b[j - 1]) ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace berth
