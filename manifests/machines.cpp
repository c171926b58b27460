#include "engine/model/requests.h"
#include "manifests/pod_template.h"
#include "manifests/selectors.h"
#include "manifests/site_objects.h"
#include "manifests/topology_request.h"

namespace berth::manifests {

using namespace engine;

namespace {

Field ready_condition(const Field& status) {
  for (const Field& item : status["conditions"].items()) {
    if (item["type"].text() == "Ready") return item;
  }
  return status["a condition of type Ready"];
}

/// A bare id is of `usual_resource`.
std::vector<Device> read_devices(const Field& object, std::string_view usual_resource) {
  const Field annotation = object["metadata"]["annotations"]["berth/devices"];
  if (!annotation) return {};
  std::vector<Device> devices;
  Distinct seen;
  for (const std::string& part : split(annotation.text(), ',')) {
    annotation.check(device_text.accepts(trim(part)),
                     formatted("must be a list, between commas, of {}", device_text.description));
    Device& device = devices.emplace_back(Device::parse(trim(part)));
    if (!contains(part, '=')) device.resource = usual_resource;
    seen.add(annotation, device.text());
  }
  return devices;
}

std::vector<Device> read_node_devices(const Field& object, const Amounts& allocatable) {
  Amounts kinds = allocatable;
  std::erase_if(kinds, [](const auto& entry) { return !is_device(entry.first) || entry.second == 0; });
  std::vector<Device> devices = read_devices(object, kinds.size() == 1 ? kinds.begin()->first : gpu_resource);
  for (const auto& [resource, amount] : kinds) {
    const auto named = std::ranges::count(devices, resource, &Device::resource);
    object["metadata"]["annotations"]["berth/devices"].check(
        named == 0 || named >= amount, formatted("names fewer devices than the node has {}", resource));
    if (named == 0 && is_mig(resource))
      object.warn(
          formatted("berth/devices names no {}, so berth counts those and cannot keep pods to their own", resource));
  }
  return devices;
}

std::string read_cpuset(const Field& annotation) {
  if (!annotation) return "";
  for (const std::string& range : split(annotation.text(), ',')) {
    const auto ends = split(range, '-');
    annotation.check(
        ends.size() <= 2 && parse_integer(ends.front()) && parse_integer(ends.front()) <= parse_integer(ends.back()),
        "must be a list of cores, such as 0-7,16-23");
  }
  return annotation.text();
}

/// What a kubelet would add.
void fill_in_node(const Field& object) {
  const Field metadata = object["metadata"];
  if (const Field labels = metadata.map_at("labels"); !labels[hostname_label]) {
    labels.set(hostname_label, metadata["name"].text(label_value));
  }
  const Field status = object.map_at("status");
  status.map_at("allocatable").with_default(pods_resource, 110);
  if (ready_condition(status)) return;
  const Field ready = status.append("conditions");
  ready.set("type", "Ready");
  ready.set("status", "True");
}

}  // namespace

Namespace read_namespace(const Field& object) {
  expect_spec_and_status(object);
  return {read_labels(object["metadata"]["labels"])};
}

Node read_node(const Field& object) {
  expect_spec_and_status(object);
  if (!object.reading().importing) fill_in_node(object);
  const Field spec = object["spec"];
  const Field status = object["status"];
  spec.expect(schema::node_spec);
  status.expect({"allocatable", "conditions"},
                {"capacity", "addresses", "daemonEndpoints", "images", "nodeInfo", "phase", "volumesAttached",
                 "volumesInUse", "config", "runtimeHandlers", "features", "declaredFeatures"});
  const Field ready = ready_condition(status);
  const Amounts allocatable = to_amounts(read_resources(status["allocatable"]));
  return {.labels = read_labels(object["metadata"]["labels"]),
          .taints = read_taints(spec["taints"]),
          .allocatable = allocatable,
          .ready = ready && read_truth(ready["status"]) == Truth::True,
          .unschedulable = spec["unschedulable"].boolean_or(false),
          .devices = read_node_devices(object, allocatable),
          .cpuset = read_cpuset(object["metadata"]["annotations"]["berth/cpuset"])};
}

OutsidePod read_outside_pod(const Field& object) {
  expect_spec_and_status(object);
  const PodTemplate pod = read_pod(object);
  const std::string phase = object["status"]["phase"].optional_text();
  // A pod that asks for a topology belongs to a workload, whose assignment counts it already.
  if (phase == "Succeeded" || phase == "Failed" || asks_for_topology(pod.annotations)) return {};
  return {.node = object["spec"]["nodeName"].optional_text(subdomain),
          .request = to_amounts(raw_request(pod)),
          .devices = read_devices(object, gpu_resource)};
}

Topology read_topology(const Field& object) {
  expect_spec_and_status(object);
  object["spec"].required().expect(schema::topology_spec);
  Topology topology;
  Distinct keys;
  for (const Field& level : object["spec"]["levels"].items(1, 16)) {
    level.expect(schema::topology_level);
    level.check(topology.levels.empty() || !topology.host_level(), "no level can lie below kubernetes.io/hostname");
    topology.levels.push_back(keys.add(level["nodeLabel"], level["nodeLabel"].text(qualified_name)));
  }
  return topology;
}

ResourceFlavor read_flavor(const Field& object) {
  expect_spec_and_status(object);
  const Field spec = object.map_at("spec");
  spec.expect(schema::flavor_spec);
  ResourceFlavor flavor{.node_labels = read_labels(spec["nodeLabels"], 8),
                        .node_taints = read_taints(spec["nodeTaints"], 8),
                        .tolerations = read_checked_tolerations(spec["tolerations"]),
                        .topology = spec["topologyName"].optional_text(subdomain)};
  spec["nodeLabels"].check(flavor.topology.empty() || !flavor.node_labels.empty(),
                           "a flavor with a topologyName needs at least one label");
  return flavor;
}

}  // namespace berth::manifests
