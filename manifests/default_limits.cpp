#include "manifests/default_limits.h"

#include <nlohmann/json.hpp>

#include "engine/model/requests.h"
#include "manifests/selectors.h"
#include "manifests/status.h"
#include "manifests/workload.h"

namespace berth::manifests {

using namespace engine;

namespace {

/// Returns whether it lacked any.
bool fill_in(const ResourceNeeds& given, const ResourceNeeds& defaults, Json& container) {
  bool has_changed = false;
  const auto put = [&](const char* part, const std::string& resource, const Quantity& amount) {
    container["resources"][part][resource] = amount.text();
    has_changed = true;
  };
  for (const auto& [resource, amount] : defaults.limits) {
    if (!given.limits.contains(resource)) put("limits", resource, amount);
  }
  for (const auto& [resource, amount] : defaults.requests) {
    if (!given.limits.contains(resource) && !given.requests.contains(resource)) put("requests", resource, amount);
  }
  return has_changed;
}

std::optional<std::string> breach(const LimitRange::Bounds& bounds, const Resources& requests,
                                  const Resources& limits) {
  for (const auto& [resource, least] : bounds.least) {
    if (const Quantity* asked = lookup(requests, resource); !asked || *asked < least)
      return formatted("must ask for at least {} {}", least.text(), resource);
  }
  for (const auto& [resource, most] : bounds.most) {
    for (const Quantity* asked : {lookup(requests, resource), lookup(limits, resource)}) {
      if (asked && *asked > most)
        return formatted("may have at most {} {}, and not {}", most.text(), resource, asked->text());
    }
  }
  return std::nullopt;
}

std::optional<std::string> breach(const LimitRange::Bounds& bounds, const PodTemplate& pod) {
  if (bounds.is_for_pod) return breach(bounds, raw_request(pod), pod.resources.limits);
  for (const Container* container : pod.all_containers()) {
    if (auto found = breach(bounds, effective_requests(container->resources), container->resources.limits))
      return found;
  }
  return std::nullopt;
}

}  // namespace

ResourceNeeds default_limits_in(const Objects& objects, const std::string& space) {
  ResourceNeeds defaults;
  for (const auto& [name, range] : objects.limit_ranges) {
    if (name.space != space) continue;
    defaults.requests.insert(range.default_requests.begin(), range.default_requests.end());
    defaults.limits.insert(range.default_limits.begin(), range.default_limits.end());
  }
  return defaults;
}

ResourceNeeds default_limits_of(const Definition& definition) {
  ResourceNeeds defaults;
  const std::string* noted = lookup(definition.annotations, default_limits_key);
  if (!noted) return defaults;
  Json note = Json::parse(*noted, nullptr, false);
  Field(note, {}).read_copy([&](const Field& field) {
    defaults = {.requests = read_resources(field["requests"]), .limits = read_resources(field["limits"])};
  });
  return defaults;
}

std::shared_ptr<const WrittenDefinition> with_default_limits(std::shared_ptr<const WrittenDefinition> written,
                                                             const ResourceNeeds& defaults) {
  if (defaults.requests.empty()) return written;
  Json document = Json::parse(written->document);
  bool has_changed = false;
  for (std::size_t i = 0; i < written->definition.pod_sets.size(); ++i) {
    const PodTemplate& pod = written->definition.pod_sets[i].pod;
    for (const auto& [key, list] :
         {std::pair("initContainers", &pod.init_containers), {"containers", &pod.containers}}) {
      for (std::size_t n = 0; n < list->size(); ++n)
        has_changed =
            fill_in((*list)[n].resources, defaults, document["podSets"][i]["template"]["spec"][key][n]) || has_changed;
    }
  }
  if (!has_changed) return written;
  document["annotations"][default_limits_key] =
      Json{{"requests", write_resources(defaults.requests)}, {"limits", write_resources(defaults.limits)}}.dump();
  return written_definition(document);
}

std::optional<std::string> broken_bound(const Definition& definition, const Objects& objects,
                                        const std::string& space) {
  for (const auto& [name, range] : objects.limit_ranges) {
    if (name.space != space) continue;
    for (const LimitRange::Bounds& bounds : range.bounds) {
      for (const PodSet& pod_set : definition.pod_sets) {
        if (const auto found = breach(bounds, pod_set.pod))
          return formatted("by LimitRange {}, each {} {}", name.name, bounds.is_for_pod ? "pod" : "container", *found);
      }
    }
  }
  return std::nullopt;
}

}  // namespace berth::manifests
