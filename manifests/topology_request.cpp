#include "manifests/topology_request.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "manifests/schema/jobs.h"

namespace berth::manifests {

using namespace engine;

namespace {

constexpr std::size_t most_layers = 16;
constexpr std::string_view layers_field = "podsetSliceRequiredTopologyConstraints";
constexpr std::string_view required_key = "kueue.x-k8s.io/podset-required-topology";
constexpr std::string_view preferred_key = "kueue.x-k8s.io/podset-preferred-topology";
constexpr std::string_view unconstrained_key = "kueue.x-k8s.io/podset-unconstrained-topology";
constexpr std::string_view slice_level_key = "kueue.x-k8s.io/podset-slice-required-topology";
constexpr std::string_view slice_size_key = "kueue.x-k8s.io/podset-slice-size";
constexpr std::string_view layers_key = "kueue.x-k8s.io/podset-slice-required-topology-constraints";
constexpr std::string_view group_key = "kueue.x-k8s.io/podset-group-name";

std::vector<SliceLayer> read_layers(const Field& request, int count) {
  std::vector<SliceLayer> layers;
  Distinct levels;
  const auto add = [&](const Field& level, const Field& size) {
    const int outer = layers.empty() ? count : layers.back().size;
    const SliceLayer layer{.level = levels.add(level, level.text(qualified_name)), .size = size.integer(1)};
    size.check(outer % layer.size == 0,
               formatted("slices of {} do not divide {}{}", layer.size,
                         layers.empty() ? "the pod set's count of " : "the slices of ", outer));
    layers.push_back(layer);
  };
  for (const Field& item : request[layers_field].items(0, most_layers)) {
    item.expect(schema::slice_constraint);
    add(item["topology"], item["size"]);
  }
  const Field level = request["podSetSliceRequiredTopology"];
  const Field size = request["podSetSliceSize"];
  if (!level && !size) return layers;
  request[layers_field].check(layers.empty(), "cannot be combined with podSetSliceRequiredTopology or podSetSliceSize");
  add(level, size);
  return layers;
}

/// The unnumbered pair of annotations, then those that end in -1, -2 and so on.
Json numbered_layers(const Field& annotations) {
  Json layers = Json::array();
  std::size_t keys = 0;
  for (const auto& [key, value] : annotations.entries(nullptr)) {
    if (key.starts_with(slice_size_key) || (key.starts_with(slice_level_key) && key != layers_key)) ++keys;
  }
  while (layers.size() * 2 < keys) {
    const std::string suffix = layers.empty() ? "" : cat("-", layers.size());
    const std::string level = cat(slice_level_key, suffix);
    const std::string size = cat(slice_size_key, suffix);
    const auto number = parse_integer(annotations[size].text());
    annotations[size].check(number >= 1, "must be a whole number of at least 1");
    layers.push_back({{"topology", annotations[level].text(qualified_name)}, {"size", number.value()}});
  }
  return layers;
}

}  // namespace

bool annotation_boolean(const Field& annotation) {
  constexpr auto words = named("1", "t", "T", "true", "True", "TRUE", "0", "f", "F", "false", "False", "FALSE");
  return annotation.one_of(words) < words.size() / 2;
}

TopologyRequest read_topology_request(const Field& request, int count) {
  request.expect(schema::topology_request);
  TopologyRequest read{.required = request["required"].optional_text(qualified_name),
                       .preferred = request["preferred"].optional_text(qualified_name),
                       .layers = read_layers(request, count)};
  if (const Field unconstrained = request["unconstrained"]) read.unconstrained = unconstrained.boolean();
  request.check((read.required.empty() ? 0 : 1) + (read.preferred.empty() ? 0 : 1) + (read.unconstrained ? 1 : 0) <= 1,
                "may set only one of required, preferred and unconstrained");
  request["podIndexLabel"].optional_text(qualified_name);
  request["subGroupIndexLabel"].optional_text(qualified_name);
  request["subGroupCount"].optional_integer(0);
  if (const Field group = request["podSetGroupName"]) {
    read.group = group.text_of_length(1, 256);
    group.check(read.group.find_first_not_of("0123456789") != std::string::npos, "must not be a number");
    group.check(!read.required.empty() || !read.preferred.empty(), "needs a required or a preferred level");
  }
  return read;
}

void translate_topology_annotations(const Field& annotations, const Field& pod_set) {
  Json request = Json::object();
  if (const Field level = annotations[required_key]) request["required"] = level.text(qualified_name);
  if (const Field level = annotations[preferred_key]) request["preferred"] = level.text(qualified_name);
  if (const Field flag = annotations[unconstrained_key]) request["unconstrained"] = annotation_boolean(flag);
  annotations.check(request.size() <= 1, "may have only one of the required, preferred and unconstrained annotations");
  if (const Field name = annotations[group_key]) request["podSetGroupName"] = name.text();

  const Json layers = numbered_layers(annotations);
  if (const Field listed = annotations[layers_key]) {
    listed.check(layers.empty(), "cannot be combined with the other slice annotations");
    const Json& parsed = request[layers_field] = Json::parse(listed.text(), nullptr, false);
    listed.check(parsed.is_array() && !parsed.empty(), R"(must be JSON such as [{"topology": "rack", "size": 8}])");
  } else if (layers.size() == 1) {
    request["podSetSliceRequiredTopology"] = layers[0]["topology"];
    request["podSetSliceSize"] = layers[0]["size"];
  } else if (!layers.empty()) {
    request[layers_field] = layers;
  }
  if (!request.empty()) pod_set.json()["topologyRequest"] = std::move(request);
}

void check_groups(const std::vector<PodSet>& pod_sets, const std::vector<Field>& fields) {
  ByName<std::vector<std::size_t>> groups;
  for (std::size_t i = 0; i < pod_sets.size(); ++i) {
    if (!pod_sets[i].topology.group.empty()) groups[pod_sets[i].topology.group].push_back(i);
  }
  for (const auto& [name, members] : groups) {
    const Field field = fields[members.back()]["topologyRequest"]["podSetGroupName"];
    field.check(members.size() == 2,
                formatted("group {} has {}; it needs exactly 2", name, counted(members.size(), "pod set")));
    const PodSet& a = pod_sets[members[0]];
    const PodSet& b = pod_sets[members[1]];
    field.check(a.count == 1 || b.count == 1,
                formatted("one pod set of group {} must have count 1, as its leader", name));
    field.check(a.topology.required == b.topology.required && a.topology.preferred == b.topology.preferred,
                formatted("both pod sets of group {} must ask for the same level", name));
  }
}

bool asks_for_topology(const Labels& annotations) {
  return std::ranges::any_of(std::array{required_key, preferred_key, unconstrained_key, slice_level_key, layers_key},
                             [&](std::string_view key) { return annotations.contains(key); });
}

}  // namespace berth::manifests
