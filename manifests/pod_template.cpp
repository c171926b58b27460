#include "manifests/pod_template.h"

#include <nlohmann/json.hpp>

#include "manifests/schema/pods.h"
#include "manifests/selectors.h"
#include "manifests/variables.h"
#include "manifests/volumes.h"

namespace berth::manifests {

using namespace engine;

namespace {

Resources read_pod_resources(const Field& map) {
  map[pods_resource].check(!map[pods_resource], "berth counts pods by itself, so they cannot be requested");
  return read_resources(map);
}

ResourceNeeds read_needs(const Field& block) {
  block.expect(schema::resource_requirements);
  return {.requests = read_pod_resources(block["requests"]), .limits = read_pod_resources(block["limits"])};
}

Container read_container(const Field& field, const PodTemplate& pod, Distinct& names,
                         const std::map<std::string, Mount>& volumes) {
  field.expect(schema::container);
  Container container{.name = field["name"].optional_text(dns_label),
                      .image = field["image"].optional_text(),
                      .command = field["command"].texts(),
                      .args = field["args"].texts(),
                      .working_directory = field["workingDir"].optional_text(),
                      .resources = read_needs(field["resources"]),
                      .sidecar = field["restartPolicy"].optional_text() == "Always",
                      .mounts = read_mounts(field["volumeMounts"], volumes)};
  if (const Field pull = field["imagePullPolicy"]; pull && pull.json().is_string()) container.pull_policy = pull.json();
  if (!container.name.empty()) names.add(field["name"], container.name);
  container.env = read_variables(field, pod);
  field["ports"].read_copy([](const Field& ports) {
    for (const Field& port : ports.items()) port.expect(schema::container_port);
  });
  return container;
}

void keep_to_node(NodeFilter& filter, const std::string& name) {
  if (!filter.affinity) filter.affinity.emplace(1);
  for (AffinityTerm& term : *filter.affinity)
    term.on_name.push_back({.key = "metadata.name", .test = Operator::In, .values = {name}});
  filter.named_nodes = {name};
}

void check_containers(const Field& spec, const PodTemplate& pod) {
  const auto all = pod.all_containers();
  for (const Container* container : all) {
    for (const EnvVar& variable : container->env) {
      const std::string other = variable.resource ? variable.resource->container : "";
      if (!other.empty() && std::ranges::find(all, other, &Container::name) == all.end())
        spec.fail(formatted("the resourceFieldRef of {} names no container: {}", variable.name, other));
    }
  }
  for (const Field& item : spec["containers"].items()) {
    if (item["restartPolicy"])
      item.warn("a container's restartPolicy is used only to make an init container a sidecar");
  }
}

}  // namespace

PodTemplate read_pod(const Field& pod) {
  const Field spec = pod["spec"];
  spec.expect(schema::pod_spec);
  PodTemplate read{.labels = read_labels(pod["metadata"]["labels"]),
                   .annotations = read_annotations(pod["metadata"]["annotations"]),
                   .resources = read_needs(spec["resources"]),
                   .overhead = read_pod_resources(spec["overhead"]),
                   .filter = {.selector = read_labels(spec["nodeSelector"]),
                              .affinity = read_required_affinity(spec["affinity"]),
                              .tolerations = read_pod_tolerations(spec["tolerations"])}};
  Distinct names;
  const auto volumes = read_volumes(spec["volumes"]);
  for (const Field& item : spec["initContainers"].items())
    read.init_containers.push_back(read_container(item, read, names, volumes));
  for (const Field& item : spec["containers"].items())
    read.containers.push_back(read_container(item, read, names, volumes));
  if (const Field grace = spec["terminationGracePeriodSeconds"]) read.grace_period = Seconds(grace.integer(0));
  spec["priorityClassName"].read_copy([&](const Field& name) { read.priority_class = name.optional_text(subdomain); });
  spec["serviceAccountName"].read_copy([&](const Field& name) { read.service_account = name.text(); });
  spec["nodeName"].read_copy([&](const Field& name) {
    if (!name.text().empty()) keep_to_node(read.filter, name.text(subdomain));
  });
  if (pod.reading().is_fresh()) check_containers(spec, read);
  return read;
}

}  // namespace berth::manifests
