#include "manifests/definition.h"

#include <nlohmann/json.hpp>

#include "base/digest.h"
#include "base/text.h"
#include "engine/model/requests.h"
#include "manifests/job_annotations.h"
#include "manifests/pod_template.h"
#include "manifests/run_policy.h"
#include "manifests/selectors.h"
#include "manifests/topology_request.h"

namespace berth::manifests {

using namespace engine;

namespace {

void mix_value(Digest& digest, const Field& field) {
  digest.word(field && !field.json().empty() ? field.json().dump() : "");
}

void mix_requests(Digest& digest, const ResourceNeeds& needs) {
  for (const auto& [name, quantity] : effective_requests(needs)) digest.word(name).word(quantity.text());
  digest.word("");
}

void mix_containers(Digest& digest, const std::vector<Container>& containers, const Field& list) {
  const auto fields = list.items();
  digest.number(containers.size());
  for (std::size_t i = 0; i < containers.size(); ++i) {
    mix_requests(digest.number(containers[i].sidecar ? 1 : 0), containers[i].resources);
    mix_value(digest, fields[i]["ports"]);
  }
}

std::uint64_t signature_of(const PodSet& pod_set, const Field& field) {
  const Field spec = field["template"]["spec"];
  Digest digest;
  digest.word(pod_set.name);
  mix_value(digest, field["minCount"]);
  mix_value(digest, field["topologyRequest"]);
  mix_containers(digest, pod_set.pod.containers, spec["containers"]);
  mix_containers(digest, pod_set.pod.init_containers, spec["initContainers"]);
  mix_requests(digest, pod_set.pod.resources);
  for (const char* key : {"nodeSelector", "affinity", "tolerations", "runtimeClassName", "priority",
                          "topologySpreadConstraints", "overhead", "resourceClaims"}) {
    mix_value(digest, spec[key]);
  }
  return digest.value();
}

PodSet read_pod_set(const Field& field, Distinct& names) {
  field.expect({"name", "count", "minCount", "template", "topologyRequest"});
  const Field pod = field["template"].required();
  pod.expect({"metadata", "spec"});
  PodSet pod_set{.name = names.add(field, field.with_default("name", "main").text(dns_label)),
                 .count = field.with_default("count", 1).integer(0, most_pods),
                 .pod = read_pod(pod)};
  if (const Field least = field["minCount"]) pod_set.min_count = least.integer(1, pod_set.count);
  pod_set.topology = read_topology_request(field["topologyRequest"], pod_set.count);
  for (const auto& [resource, quantity] : raw_request(pod_set.pod)) {
    field.check(quantity.fits_amount(resource) && WideAmount{quantity.amount(resource)} * pod_set.count <= unlimited,
                formatted("its request for {} does not fit in 64 bits", resource));
  }
  pod_set.signature = signature_of(pod_set, field);
  return pod_set;
}

std::vector<std::string> read_list_annotation(const Field& annotation, const Grammar& grammar) {
  std::vector<std::string> names;
  Distinct seen;
  for (const std::string& part : split(annotation.text(), ',')) {
    const std::string& name = names.emplace_back(seen.add(annotation, std::string(trim(part))));
    annotation.check(grammar.accepts(name),
                     formatted("must be names separated by commas, each of {}", grammar.description));
  }
  return names;
}

}  // namespace

Definition read_definition(const Field& metadata, const Field& spec) {
  Definition definition{.labels = read_labels(metadata["labels"])};
  const Field annotations = metadata["annotations"];
  definition.annotations = read_annotations(annotations);
  if (const Field flavors = annotations[allowed_flavors_key]; !flavors.optional_text().empty()) {
    definition.allowed_flavors = read_list_annotation(flavors, subdomain);
  }
  if (const Field gates = annotations[gates_key]; !gates.optional_text().empty()) {
    definition.gated = !read_list_annotation(gates, qualified_name).empty();
  }
  for (const Field& gate : spec["preemptionGates"].items(0, 8)) {
    gate.expect({"name"});
    gate["name"].text_of_length(1, 63);
  }

  Distinct names;
  const auto fields = spec["podSets"].items(1, most_pod_sets);
  for (const Field& field : fields) {
    const bool has_elastic =
        std::ranges::any_of(definition.pod_sets, [](const PodSet& each) { return each.min_count.has_value(); });
    field["minCount"].check(!field["minCount"] || !has_elastic, "only one pod set may have it");
    definition.pod_sets.push_back(read_pod_set(field, names));
  }
  check_groups(definition.pod_sets, fields);
  definition.run = read_run_policy(annotations[run_policy_key], definition.pod_sets);
  read_job_annotations(annotations, definition);
  return definition;
}

Json definition_document(const Field& metadata, const Field& spec) {
  Json document = Json::object();
  for (const auto& [parent, key] : {std::pair(metadata, "labels"), std::pair(metadata, "annotations"),
                                    std::pair(spec, "podSets"), std::pair(spec, "preemptionGates")}) {
    if (const Field part = parent[key]; part && !part.json().empty()) document[key] = part.json();
  }
  return document;
}

Definition parse_definition(const std::string& document) {
  Json parsed = Json::parse(document);
  const Reading reading{.strict = false};
  const Field root(parsed, reading);
  return read_definition(root, root);
}

bool same_pod_sets(const std::string& a, const std::string& b) {
  return Json::parse(a)["podSets"] == Json::parse(b)["podSets"];
}

}  // namespace berth::manifests
