#include "manifests/selector_text.h"

#include <berth/error.h>

#include "base/names.h"
#include "base/text.h"

namespace berth::manifests {

using namespace engine;

namespace {

/// Splits at the commas that are not between brackets.
std::vector<std::string> selector_terms(std::string_view text) {
  std::vector<std::string> terms;
  bool in_list = false;
  for (const std::string& part : split(text, ',')) {
    if (in_list) {
      terms.back() += cat(",", part);
    } else {
      terms.push_back(part);
    }
    in_list = (in_list || contains(part, '(')) && !contains(part, ')');
  }
  return terms;
}

Requirement parse_term(std::string_view term) {
  if (term.starts_with('!')) return {.key = std::string(trim(term.substr(1))), .test = Operator::DoesNotExist};
  using Form = std::pair<std::string_view, Operator>;
  for (const auto& [word, test] : {Form{"!=", Operator::NotIn}, Form{"==", Operator::In}, Form{"=", Operator::In},
                                   Form{" notin ", Operator::NotIn}, Form{" in ", Operator::In}}) {
    const auto at = term.find(word);
    if (at == std::string_view::npos) continue;
    std::string_view values = trim(term.substr(at + word.size()));
    if (values.starts_with('(') && values.ends_with(')')) values = values.substr(1, values.size() - 2);
    Requirement requirement{.key = std::string(trim(term.substr(0, at))), .test = test};
    for (const std::string& value : split(values, ',')) requirement.values.emplace_back(trim(value));
    return requirement;
  }
  return {.key = std::string(term), .test = Operator::Exists};
}

}  // namespace

LabelSelector parse_selector(std::string_view text) {
  LabelSelector selector;
  if (trim(text).empty()) return selector;
  for (const std::string& term : selector_terms(text)) {
    const Requirement& requirement = selector.requirements.emplace_back(parse_term(trim(term)));
    if (!qualified_name.accepts(requirement.key) || !std::ranges::all_of(requirement.values, label_value.accepts)) {
      throw Error(
          Error::Code::Invalid,
          formatted("cannot read \"{}\" in the label selector; write key=value, key!=value, key, !key, or key in (a,b)",
                    term));
    }
  }
  return selector;
}

}  // namespace berth::manifests
