#pragma once

// What a valid name is, by the rules of Kubernetes, and what a mistyped one may have meant.

#include <string>
#include <string_view>

namespace berth {

/// A kind of name, with the words that describe it to someone who got it wrong.
struct Grammar {
  bool (*accepts)(std::string_view text);
  std::string_view description;
};

extern const Grammar dns_label;
extern const Grammar subdomain;
extern const Grammar qualified_name;
extern const Grammar label_value;

/// A uid names a folder, so it is limited to what is safe there.
extern const Grammar uid_text;

/// The number of single-character edits between two words, not counting case.
std::size_t edit_distance(std::string_view a, std::string_view b);

/// "; did you mean X?" for the nearest of the names, if it is near enough to be a slip.
std::string suggestion(std::string_view given, const auto& names) {
  std::string_view nearest;
  std::size_t least = 2 + given.size() / 3;
  for (const std::string_view name : names) {
    const std::size_t distance = name.starts_with(given) && given.size() > 3 ? 1 : edit_distance(given, name);
    if (distance >= least) continue;
    least = distance;
    nearest = name;
  }
  return nearest.empty() ? "" : "; did you mean " + std::string(nearest) + "?";
}

}  // namespace berth
