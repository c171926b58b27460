#include "api/driver/container_variables.h"

#include "api/operations/pod_identity.h"
#include "base/pod_fields.h"
#include "engine/model/requests.h"

namespace berth::api {

using namespace engine;

namespace {

/// That of the first pod, until the coordinator has a node.
std::string coordinators_address(const PodPlace& place, std::pair<std::size_t, int> coordinator) {
  const auto& pods = place.workload.status.run.pods;
  const auto found =
      std::ranges::find(pods, coordinator, [](const Pod& pod) { return std::pair(pod.pod_set, pod.task); });
  return place.address_of(found != pods.end() ? found->node : pods.empty() ? place.pod.node : pods.front().node);
}

std::string field_value(const std::string& path, const PodPlace& place) {
  const PodIdentity identity = identity_of(place.workload, place.pod.pod_set, place.pod.task);
  if (const auto entry = MetadataPath::parse(path)) {
    const auto& coordinator = place.workload.spec.definition->run.coordinator;
    if (coordinator && entry->key == name_of(ControllerKey::Coordinator))
      return coordinators_address(place, *coordinator);
    const std::string* value = lookup(entry->is_label ? identity.labels : identity.annotations, entry->key);
    return value ? *value : "";
  }
  const auto field = from_name<PodField>(path);
  if (!field) return "";
  const std::string& account = place.workload.pod_sets()[place.pod.pod_set].pod.service_account;
  switch (*field) {
    case PodField::Name: return identity.name;
    case PodField::Namespace: return place.workload.name.space;
    case PodField::Uid: return identity.uid;
    case PodField::NodeName: return place.pod.node;
    case PodField::ServiceAccountName: return account.empty() ? "default" : account;
    default: return place.address_of(place.pod.node);
  }
}

Amount resource_value(const ResourceSource& source, const Container& own, const PodPlace& place) {
  const PodTemplate& pod = place.workload.pod_sets()[place.pod.pod_set].pod;
  const Container* container = &own;
  for (const Container* each : pod.all_containers())
    container = !source.container.empty() && each->name == source.container ? each : container;
  // Merging keeps what is there.
  Amounts amounts =
      to_amounts(source.is_limit ? container->resources.limits : effective_requests(container->resources));
  if (source.is_limit) {
    amounts.merge(to_amounts(pod.resources.limits));
    const Node* node = lookup(place.objects.nodes, place.pod.node);
    amounts.merge(node ? Amounts(node->allocatable) : to_amounts(raw_request(pod)));
  }
  const Amount amount = amounts[source.resource];
  const Amount unit = std::max<Amount>(1, source.unit.amount(source.resource));
  return amount / unit + (amount % unit > 0 ? 1 : 0);
}

Environment config_values(const EnvVar& variable, const ConfigSource& source, const PodPlace& place) {
  Environment values;
  const ConfigMap* map = place.objects.config_map_for(place.workload, source.config_map);
  if (!map) return values;
  for (const auto& [key, value] : map->data) {
    if (source.key.empty()) values[variable.name + key] = value;
    if (source.key == key) values[variable.name] = value;
  }
  return values;
}

}  // namespace

Environment variables_of(const Container& container, const PodPlace& place, const Environment& own) {
  Environment variables = own;
  const auto put = [&](const std::string& name, std::string value) {
    if (!own.contains(name)) variables[name] = std::move(value);
  };
  const bool is_literal = place.workload.spec.definition->run.origin == Origin::Command;
  for (const EnvVar& variable : container.env) {
    if (variable.config) {
      for (const auto& [name, value] : config_values(variable, *variable.config, place)) put(name, value);
    } else if (variable.resource) {
      put(variable.name, cat(resource_value(*variable.resource, container, place)));
    } else if (!variable.field.empty()) {
      put(variable.name, field_value(variable.field, place));
    } else {
      put(variable.name, is_literal ? variable.value : expand_variables(variable.value, variables));
    }
  }
  return variables;
}

std::string expand_variables(std::string_view text, const Environment& variables) {
  std::string expanded;
  while (!text.empty()) {
    const auto close = text.starts_with("$(") ? text.find(')') : std::string_view::npos;
    const std::string* value =
        close == std::string_view::npos ? nullptr : lookup(variables, std::string(text.substr(2, close - 2)));
    expanded += value ? std::string_view(*value) : text.substr(0, 1);
    text.remove_prefix(value ? close + 1 : text.starts_with("$$") ? 2 : 1);
  }
  return expanded;
}

}  // namespace berth::api
