#include "manifests/variables.h"

#include "base/pod_fields.h"
#include "manifests/schema/pods.h"

namespace berth::manifests {

using namespace engine;

namespace {

void check_field_path(const Field& path, const PodTemplate& pod) {
  const std::string given = path.text();
  if (from_name<PodField>(given)) return;
  const auto entry = MetadataPath::parse(given);
  if (!entry) {
    const std::string guess = suggestion(given, names_of(PodField{}));
    path.fail(formatted("a pod has no field {}{}", given,
                        guess.empty()
                            ? formatted("; there are {}, metadata.labels['KEY'] and metadata.annotations['KEY']",
                                        join(names_of(PodField{}), ", "))
                            : guess));
  }
  const std::string_view key = entry.value().key;
  if ((entry.value().is_label ? pod.labels : pod.annotations).contains(key) || from_name<ControllerKey>(key)) return;
  constexpr std::size_t largest_slip = 2;
  for (const std::string_view known : names_of(ControllerKey{})) {
    if (contains(key, '/') && edit_distance(key, known) <= largest_slip)
      path.fail(formatted("no pod has {}; did you mean {}?", key, known));
  }
  path.warn(formatted("{} will be empty, unless an admission check sets it", given));
}

ResourceSource read_resource_source(const Field& field) {
  field.expect(schema::resource_field_selector);
  const std::string name = field["resource"].text();
  const std::string part = name.substr(0, name.find('.'));
  ResourceSource source{.container = field["containerName"].optional_text(),
                        .is_limit = part == "limits",
                        .resource = name.substr(std::min(name.size(), part.size() + 1))};
  const bool is_known = contains(std::array{"cpu", "memory", "ephemeral-storage"}, source.resource) ||
                        source.resource.starts_with("hugepages-");
  field.check(
      is_known && (source.is_limit || part == "requests"),
      formatted(
          "resource: {} is not requests.NAME or limits.NAME, for cpu, memory, ephemeral-storage or hugepages-SIZE",
          name));
  if (field["divisor"] && field["divisor"].non_negative_quantity() > Quantity())
    source.unit = field["divisor"].quantity();
  return source;
}

ConfigSource read_config_source(const Field& field, const schema::Type& type) {
  field.expect(type);
  return {.config_map = field["name"].text(subdomain), .is_optional = field["optional"].boolean_or(false)};
}

EnvVar read_variable(const Field& field, const PodTemplate& pod) {
  field.expect(schema::env_var);
  const Field from = field["valueFrom"];
  from.expect(schema::env_var_source);
  EnvVar variable{.name = field["name"].text(),
                  .value = field["value"].optional_text(),
                  .field = from["fieldRef"]["fieldPath"].optional_text()};
  field["name"].check(!variable.name.empty() && variable.name.find('=') == std::string::npos,
                      "must not be empty or contain '='");
  from["fieldRef"].read_copy([&](const Field& reference) {
    reference.expect(schema::field_selector);
    check_field_path(reference["fieldPath"], pod);
  });
  from["resourceFieldRef"].read_copy(
      [&](const Field& reference) { variable.resource = read_resource_source(reference); });
  from["configMapKeyRef"].read_copy([&](const Field& reference) {
    ConfigSource source = read_config_source(reference, schema::config_map_key_selector);
    source.key = reference["key"].text_of_length(1, 253);
    variable.config = std::move(source);
  });
  return variable;
}

}  // namespace

std::vector<EnvVar> read_variables(const Field& container, const PodTemplate& pod) {
  std::vector<EnvVar> variables;
  container["envFrom"].read_copy([&](const Field& list) {
    for (const Field& item : list.items()) {
      item.expect(schema::env_from_source);
      const std::string prefix = item["prefix"].optional_text();
      item.check(!contains(prefix, '='), "a prefix must not contain '='");
      if (const Field reference = item["configMapRef"])
        variables.push_back({.name = prefix, .config = read_config_source(reference, schema::config_map_env_source)});
    }
  });
  for (const Field& item : container["env"].items()) variables.push_back(read_variable(item, pod));
  return variables;
}

}  // namespace berth::manifests
