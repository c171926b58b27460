#include "manifests/selectors.h"

#include "base/text.h"
#include "engine/model/device.h"
#include "manifests/schema/site.h"

namespace berth::manifests {

using namespace engine;

namespace {

constexpr std::size_t most_annotation_bytes = std::size_t{256} * 1024;
constexpr std::size_t longest_message = 32768;

Requirement read_requirement(const Field& field, bool compares_numbers) {
  field.expect(schema::requirement);
  constexpr auto operators = names_of(Operator{});
  const auto test = field["operator"].one_of(std::span(operators).first(compares_numbers ? 6 : 4));
  Requirement requirement{
      .key = field["key"].text(qualified_name), .test = static_cast<Operator>(test), .values = field["values"].texts()};
  const auto& values = requirement.values;
  if (requirement.test <= Operator::NotIn) {
    field["values"].check(!values.empty(), "needs at least one value for In and NotIn");
  } else if (requirement.test <= Operator::DoesNotExist) {
    field["values"].check(values.empty(), "must be empty for Exists and DoesNotExist");
  } else {
    field["values"].check(values.size() == 1 && parse_integer(values[0]), "must be one whole number for Gt and Lt");
  }
  return requirement;
}

AffinityTerm read_term(const Field& field) {
  field.expect(schema::node_selector_term);
  AffinityTerm term;
  for (const Field& item : field["matchExpressions"].items()) term.on_labels.push_back(read_requirement(item, true));
  for (const Field& item : field["matchFields"].items()) {
    const Requirement& requirement = term.on_name.emplace_back(read_requirement(item, false));
    item["key"].check(requirement.key == "metadata.name", "must be metadata.name");
    item.check(requirement.values.size() == 1, "needs In or NotIn, with exactly one value");
  }
  return term;
}

Toleration read_toleration(const Field& field) {
  field.expect(schema::toleration);
  Toleration toleration{.key = field["key"].optional_text(), .value = field["value"].optional_text()};
  if (!field["operator"].optional_text().empty()) toleration.test = field["operator"].choice<Toleration::Test>();
  if (!field["effect"].optional_text().empty()) toleration.effect = field["effect"].choice<Effect>();
  if (const Field seconds = field["tolerationSeconds"])
    toleration.lasts = Seconds(std::clamp<std::int64_t>(seconds.long_integer(), 0, Field::largest_int));
  return toleration;
}

}  // namespace

Labels read_labels(const Field& map, std::size_t most) {
  Labels labels;
  for (const auto& [key, value] : map.entries(&qualified_name, most)) labels.emplace(key, value.text(label_value));
  return labels;
}

Labels read_annotations(const Field& map) {
  Labels annotations;
  std::size_t bytes = 0;
  for (const auto& [key, value] : map.entries(&qualified_name)) {
    bytes += key.size() + annotations.emplace(key, value.text()).first->second.size();
  }
  map.check(bytes <= most_annotation_bytes, "must not exceed 256 KiB in all");
  return annotations;
}

LabelSelector read_label_selector(const Field& selector) {
  selector.expect(schema::label_selector);
  LabelSelector read;
  for (const auto& [key, value] : read_labels(selector["matchLabels"])) {
    read.requirements.push_back({.key = key, .test = Operator::In, .values = {value}});
  }
  for (const Field& item : selector["matchExpressions"].items())
    read.requirements.push_back(read_requirement(item, false));
  return read;
}

std::optional<std::vector<AffinityTerm>> read_required_affinity(const Field& affinity) {
  constexpr std::string_view required = "requiredDuringSchedulingIgnoredDuringExecution";
  affinity.expect(schema::affinity);
  affinity["nodeAffinity"].expect(schema::node_affinity);
  const Field selector = affinity["nodeAffinity"][required];
  if (!selector) return std::nullopt;
  selector.expect(schema::node_selector);
  std::vector<AffinityTerm> terms;
  for (const Field& item : selector["nodeSelectorTerms"].items()) terms.push_back(read_term(item));
  return terms;
}

std::vector<Taint> read_taints(const Field& list, std::size_t most) {
  std::vector<Taint> taints;
  Distinct seen;
  for (const Field& item : list.items(0, most)) {
    item.expect(schema::taint);
    const Taint& taint = taints.emplace_back(Taint{.key = item["key"].text(qualified_name),
                                                   .value = item["value"].optional_text(label_value),
                                                   .effect = item["effect"].choice<Effect>()});
    seen.add(item, formatted("{}:{}", taint.key, name_of(taint.effect)));
  }
  return taints;
}

Tolerations read_pod_tolerations(const Field& list) {
  Tolerations tolerations;
  for (const Field& item : list.items()) tolerations.push_back(read_toleration(item));
  return tolerations;
}

Tolerations read_checked_tolerations(const Field& list) {
  Tolerations tolerations;
  for (const Field& item : list.items(0, 8)) {
    const Toleration& read = tolerations.emplace_back(read_toleration(item));
    const bool exists = read.test == Toleration::Test::Exists;
    item["key"].optional_text(qualified_name);
    item["value"].optional_text(label_value);
    item["operator"].check(read.test <= Toleration::Test::Exists, "must be Equal or Exists");
    item["operator"].check(exists || !read.key.empty(), "must be Exists when the key is empty");
    item["value"].check(!exists || read.value.empty(), "must be empty when the operator is Exists");
    item["effect"].check(!read.lasts || read.effect == Effect::NoExecute, "must be NoExecute with tolerationSeconds");
  }
  return tolerations;
}

Resources read_resources(const Field& map) {
  Resources resources;
  for (const auto& [name, value] : map.entries(&qualified_name)) resources.emplace(name, value.non_negative_quantity());
  return resources;
}

Conditions read_conditions(const Field& list) {
  Conditions conditions;
  Distinct types;
  for (const Field& item : list.items(0, 16)) {
    item.expect({"type", "status", "reason", "message", "lastTransitionTime", "observedGeneration"});
    conditions.set({.type = types.add(item["type"], item["type"].text(qualified_name)),
                    .status = read_truth(item["status"]),
                    .reason = item["reason"].text_of_length(1, 1024),
                    .message = shortened(item["message"].optional_text(), longest_message),
                    .since = item["lastTransitionTime"].time()});
  }
  return conditions;
}

Truth read_truth(const Field& status) {
  if (status.text() == "true") return Truth::True;
  return status.text() == "false" ? Truth::False : status.choice<Truth>();
}

const Grammar device_text{.accepts =
                              [](std::string_view text) {
                                const auto [resource, id] = engine::Device::parse(text);
                                return engine::is_device(resource) && qualified_name.accepts(resource) &&
                                       uid_text.accepts(id);
                              },
                          .description = "a device's id, or RESOURCE=ID for amd.com/gpu or nvidia.com/mig-*"};

}  // namespace berth::manifests
