// The kinds of Kubernetes that a pod template draws on.

#include "manifests/selectors.h"
#include "manifests/site_objects.h"

namespace berth::manifests {

using namespace engine;

namespace {

constexpr Grammar config_key{.accepts =
                                 [](std::string_view text) {
                                   const auto is_plain = [](unsigned char letter) {
                                     return std::isalnum(letter) != 0 || contains(std::string_view("-_."), letter);
                                   };
                                   return !text.empty() && text.size() <= 253 && std::ranges::all_of(text, is_plain);
                                 },
                             .description = "letters, digits, '-', '_' and '.'"};

}  // namespace

ConfigMap read_config_map(const Field& object) {
  constexpr std::size_t most_bytes = std::size_t{1} << 20U;
  object.expect(schema::config_map);
  if (const Field immutable = object["immutable"]) immutable.boolean();
  ConfigMap map{.owner = object["metadata"]["annotations"][config_owner_key].optional_text()};
  std::size_t bytes = 0;
  for (const auto& [key, value] : object["data"].entries(&config_key))
    bytes += key.size() + (map.data[key] = value.text()).size();
  object["data"].check(bytes <= most_bytes, "must not exceed 1 MiB in all");
  return map;
}

LimitRange read_limit_range(const Field& object) {
  expect_spec_and_status(object);
  object["spec"].expect(schema::limit_range_spec);
  LimitRange range;
  for (const Field& item : object["spec"]["limits"].items()) {
    item.expect(schema::limit_range_item);
    const std::string type = item["type"].text();
    if (type != "Container" && type != "Pod") {
      item.warn(formatted("berth has no use for limits of the type {}", type));
      continue;
    }
    const LimitRange::Bounds& bounds = range.bounds.emplace_back(LimitRange::Bounds{
        .is_for_pod = type == "Pod", .least = read_resources(item["min"]), .most = read_resources(item["max"])});
    item.check(!bounds.is_for_pod || (!item["default"] && !item["defaultRequest"]),
               "only the type Container has defaults");
    if (bounds.is_for_pod) continue;
    // Merging keeps what is there, so the earlier of these go first.
    for (Resources limits : {read_resources(item["default"]), bounds.most}) range.default_limits.merge(limits);
    for (Resources requests : {read_resources(item["defaultRequest"]), range.default_limits, bounds.least})
      range.default_requests.merge(requests);
    item.check(!range.default_requests.contains(pods_resource), "pods cannot be limited here");
  }
  return range;
}

PodPriorityClass read_pod_priority_class(const Field& object) {
  object.expect(schema::priority_class);
  if (object["preemptionPolicy"].optional_text() == "Never")
    object.warn("preemptionPolicy: Never is not acted on; a ClusterQueue says who may preempt");
  return {{object["value"].optional_integer().value_or(0)}, object["globalDefault"].boolean_or(false)};
}

}  // namespace berth::manifests
