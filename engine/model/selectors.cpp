#include "engine/model/selectors.h"

#include "base/text.h"

namespace berth::engine {
namespace {

using std::ranges::all_of;
using std::ranges::any_of;

bool is_greater(std::string_view a, std::string_view b) {
  const auto left = parse_integer(a);
  const auto right = parse_integer(b);
  return left && right && *left > *right;
}

bool all_hold(const std::vector<Requirement>& requirements, const Labels& labels) {
  return all_of(requirements, [&](const Requirement& each) { return each.holds(lookup(labels, each.key)); });
}

bool term_matches(const AffinityTerm& term, const std::string& name, const Labels& labels) {
  return !(term.on_labels.empty() && term.on_name.empty()) && all_hold(term.on_labels, labels) &&
         all_of(term.on_name, [&](const Requirement& each) { return each.holds(&name); });
}

}  // namespace

bool Requirement::holds(const std::string* value) const {
  switch (test) {
    case Operator::In: return value && contains(values, *value);
    case Operator::NotIn: return !value || !contains(values, *value);
    case Operator::Exists: return value != nullptr;
    case Operator::DoesNotExist: return value == nullptr;
    case Operator::Gt: return value && is_greater(*value, values.at(0));
    case Operator::Lt: return value && is_greater(values.at(0), *value);
  }
  return false;
}

bool LabelSelector::matches(const Labels& labels) const { return all_hold(requirements, labels); }

bool Toleration::covers(const Taint& taint) const {
  if ((effect && effect != taint.effect) || (!key.empty() && key != taint.key)) return false;
  switch (test) {
    case Test::Equal: return value == taint.value;
    case Test::Exists: return true;
    case Test::Gt: return is_greater(taint.value, value);
    case Test::Lt: return is_greater(value, taint.value);
  }
  return false;
}

bool bars(const Taint& taint, const Tolerations& tolerations) {
  if (taint.effect == Effect::PreferNoSchedule) return false;
  return taint.key == drain_taint || !any_of(tolerations, [&](const Toleration& each) { return each.covers(taint); });
}

Seconds patience_with(const Taint& taint, const Tolerations& tolerations) {
  if (taint.effect != Effect::NoExecute) return Seconds::max();
  Seconds longest{};
  for (const Toleration& each : tolerations) {
    if (each.covers(taint) && taint.key != drain_taint)
      longest = std::max({longest, Seconds(1), each.lasts.value_or(Seconds::max())});
  }
  return longest;
}

bool NodeFilter::narrow(const Labels& more) {
  return all_of(more, [this](const auto& label) { return selector.insert(label).first->second == label.second; });
}

void NodeFilter::tolerate(const Tolerations& more) { tolerations.insert(tolerations.end(), more.begin(), more.end()); }

void NodeFilter::drop_temporary_tolerations() {
  std::erase_if(tolerations, [](const Toleration& each) { return each.lasts.has_value(); });
}

bool NodeFilter::accepts_node(const std::string& name, const Labels& labels, const std::vector<Taint>& taints) const {
  const auto has_label = [&](const auto& wanted) {
    const std::string* value = lookup(labels, wanted.first);
    return value && *value == wanted.second;
  };
  return !any_of(taints, [this](const Taint& taint) { return bars(taint, tolerations); }) &&
         all_of(selector, has_label) &&
         (!affinity || any_of(*affinity, [&](const AffinityTerm& term) { return term_matches(term, name, labels); }));
}

bool NodeFilter::accepts_flavor_labels(const Labels& labels) const {
  const auto agrees = [&](const auto& wanted) {
    const std::string* value = lookup(labels, wanted.first);
    return !value || *value == wanted.second;
  };
  const auto could_match = [&](const AffinityTerm& term) {
    return all_of(term.on_labels, [&](const Requirement& each) {
      const std::string* value = lookup(labels, each.key);
      return !value || each.holds(value);
    });
  };
  return all_of(selector, agrees) && (!affinity || affinity->empty() || any_of(*affinity, could_match));
}

}  // namespace berth::engine
