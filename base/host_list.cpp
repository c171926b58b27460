#include "base/host_list.h"

#include <algorithm>

#include "base/text.h"

namespace berth {
namespace {

constexpr std::string_view decimal_digits = "0123456789";
constexpr std::size_t most_digits = 18;
constexpr std::size_t longest_host = 255;

using Hosts = std::vector<std::string>;

/// A name, with the number at its end apart.
struct NumberedHost {
  explicit NumberedHost(std::string_view name) {
    const std::size_t start = name.find_last_not_of(decimal_digits) + 1;
    stem = name.substr(0, name.size() - start > most_digits ? name.size() : start);
    digits = name.substr(stem.size());
    number = parse_integer(digits).value_or(-1);
  }

  std::string_view stem;
  std::string_view digits;
  std::int64_t number = -1;
};

std::string with_zeros(std::int64_t number, std::size_t width) { return formatted("{:0{}}", number, width); }

/// What stands between two brackets, as in 1,3-4.
std::optional<Hosts> expand_numbers(std::string_view text) {
  Hosts numbers;
  for (const std::string& range : split(text, ',')) {
    const auto ends = split(range, '-');
    const auto first = parse_integer(ends.front());
    const auto last = parse_integer(ends.back());
    if (ends.size() > 2 || !first || !last || *last < *first ||
        std::max(ends.front().size(), ends.back().size()) > most_digits ||
        numbers.size() + static_cast<std::size_t>(*last - *first) >= most_listed_hosts)
      return std::nullopt;
    for (std::int64_t number = *first; number <= *last; ++number)
      numbers.push_back(with_zeros(number, ends.front().size()));
  }
  return numbers;
}

/// Takes one entry from the start of the text.
std::optional<Hosts> expand_entry(std::string_view& text) {
  constexpr std::string_view ends_of_plain_text = "[], \t\n";
  Hosts names{""};
  while (!text.empty() && (text[0] == '[' || ends_of_plain_text.find(text[0]) == std::string_view::npos)) {
    const bool is_range = text[0] == '[';
    const std::size_t end = is_range ? text.find(']') : std::min(text.size(), text.find_first_of(ends_of_plain_text));
    if (end == std::string_view::npos) return std::nullopt;
    const auto parts = is_range ? expand_numbers(text.substr(1, end - 1)) : Hosts{std::string(text.substr(0, end))};
    if (!parts || names.size() * parts->size() > most_listed_hosts ||
        names.back().size() + parts->back().size() > longest_host)
      return std::nullopt;
    Hosts longer;
    for (const std::string& name : names) {
      for (const std::string& part : *parts) longer.push_back(name + part);
    }
    names = std::move(longer);
    text.remove_prefix(end + (is_range ? 1 : 0));
  }
  return text.starts_with(']') ? std::nullopt : std::optional(names);
}

}  // namespace

std::optional<Hosts> expand_hosts(std::string_view text) {
  Hosts hosts;
  for (; !text.empty(); text.remove_prefix(text.empty() ? 0 : 1)) {
    auto names = expand_entry(text);
    if (!names || hosts.size() + names->size() > most_listed_hosts) return std::nullopt;
    if (!names->front().empty()) std::ranges::move(*names, std::back_inserter(hosts));
  }
  return hosts;
}

std::string fold_hosts(const Hosts& hosts) {
  const std::vector<NumberedHost> all(hosts.begin(), hosts.end());
  Hosts entries;
  for (std::size_t first = 0, end = 0; first < all.size(); first = end) {
    const auto is_alike = [&](std::size_t i) {
      return i < all.size() && all[i].number >= 0 && all[i].stem == all[first].stem;
    };
    Hosts ranges;
    while (is_alike(end)) {
      const NumberedHost& start = all[end];
      for (++end; is_alike(end) && all[end].digits == with_zeros(all[end - 1].number + 1, start.digits.size());) ++end;
      ranges.push_back(&start == &all[end - 1] ? std::string(start.digits)
                                               : cat(start.digits, '-', all[end - 1].digits));
    }
    end = std::max(end, first + 1);
    entries.push_back(end == first + 1 ? hosts[first] : formatted("{}[{}]", all[first].stem, join(ranges, ",")));
  }
  return join(entries, ",");
}

Hosts sorted_hosts(Hosts hosts) {
  std::ranges::sort(hosts, {}, [](const std::string& name) {
    const NumberedHost host(name);
    return std::tuple(host.stem, host.number, host.digits);
  });
  hosts.erase(std::unique(hosts.begin(), hosts.end()), hosts.end());
  return hosts;
}

}  // namespace berth
