#include "manifests/pod_template.h"

#include <nlohmann/json.hpp>

#include "manifests/selectors.h"
#include "manifests/volumes.h"

namespace berth::manifests {

using namespace engine;

namespace {

Resources read_pod_resources(const Field& map) {
  map[pods_resource].check(!map[pods_resource], "berth counts pods by itself, so they cannot be requested");
  return read_resources(map);
}

ResourceNeeds read_needs(const Field& block) {
  block.expect({"requests", "limits"}, {"claims"});
  return {.requests = read_pod_resources(block["requests"]), .limits = read_pod_resources(block["limits"])};
}

EnvVar read_variable(const Field& field) {
  field.expect({"name", "value", "valueFrom"});
  const Field from = field["valueFrom"];
  from.expect({"fieldRef"}, {"resourceFieldRef", "configMapKeyRef", "secretKeyRef", "fileKeyRef"});
  EnvVar variable{.name = field["name"].text(),
                  .value = field["value"].optional_text(),
                  .field = from["fieldRef"]["fieldPath"].optional_text()};
  field["name"].check(!variable.name.empty() && variable.name.find('=') == std::string::npos,
                      "must not be empty or contain '='");
  return variable;
}

Container read_container(const Field& field, Distinct& names, const std::map<std::string, Mount>& volumes) {
  field.expect({"name", "image", "command", "args", "env", "workingDir", "resources", "restartPolicy", "ports",
                "volumeMounts", "imagePullPolicy"},
               {"envFrom", "resizePolicy", "restartPolicyRules", "volumeDevices", "livenessProbe", "readinessProbe",
                "startupProbe", "lifecycle", "terminationMessagePath", "terminationMessagePolicy", "securityContext",
                "stdin", "stdinOnce", "tty"});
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
  for (const Field& item : field["env"].items()) container.env.push_back(read_variable(item));
  return container;
}

}  // namespace

PodTemplate read_pod(const Field& pod) {
  const Field spec = pod["spec"];
  spec.expect(
      {"containers", "initContainers", "resources", "overhead", "nodeSelector", "affinity", "tolerations",
       "restartPolicy", "terminationGracePeriodSeconds", "priorityClassName", "priority", "nodeName", "volumes"},
      {"ephemeralContainers",
       "activeDeadlineSeconds",
       "dnsPolicy",
       "dnsConfig",
       "serviceAccountName",
       "serviceAccount",
       "automountServiceAccountToken",
       "hostNetwork",
       "hostPID",
       "hostIPC",
       "hostUsers",
       "shareProcessNamespace",
       "securityContext",
       "imagePullSecrets",
       "hostname",
       "hostnameOverride",
       "subdomain",
       "schedulerName",
       "hostAliases",
       "readinessGates",
       "runtimeClassName",
       "enableServiceLinks",
       "preemptionPolicy",
       "topologySpreadConstraints",
       "setHostnameAsFQDN",
       "os",
       "schedulingGates",
       "resourceClaims",
       "workloadRef"});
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
    read.init_containers.push_back(read_container(item, names, volumes));
  for (const Field& item : spec["containers"].items()) read.containers.push_back(read_container(item, names, volumes));
  if (const Field grace = spec["terminationGracePeriodSeconds"]) read.grace_period = Seconds(grace.integer(0));
  return read;
}

}  // namespace berth::manifests
