#include "manifests/definition.h"

#include <nlohmann/json.hpp>

#include "base/digest.h"
#include "base/text.h"
#include "engine/model/requests.h"
#include "manifests/idle_wishes.h"
#include "manifests/job_annotations.h"
#include "manifests/pod_template.h"
#include "manifests/run_policy.h"
#include "manifests/schema/jobs.h"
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
  if (spec["nodeName"]) mix_value(digest, spec["nodeName"]);
  return digest.value();
}

PodSet read_pod_set(const Field& field, Distinct& names) {
  field.expect(schema::pod_set);
  const Field pod = field["template"].required();
  pod.expect(schema::pod_template);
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

/// The nodes to which a selector or an affinity narrows the choice; none if it does not.
std::vector<std::string> nodes_named_by(const NodeFilter& filter) {
  if (const std::string* host = lookup(filter.selector, hostname_label)) return {*host};
  std::vector<std::string> names;
  for (const AffinityTerm& term : filter.affinity.value_or(std::vector<AffinityTerm>())) {
    const Requirement* named = find_by(term.on_name, &Requirement::test, Operator::In);
    if (!named) named = find_by(term.on_labels, &Requirement::key, hostname_label);
    if (!named || named->test != Operator::In) return {};
    names.insert(names.end(), named->values.begin(), named->values.end());
  }
  return names;
}

void note_needs(Definition& definition) {
  for (PodSet& pod_set : definition.pod_sets) {
    // A Workload is judged as Kueue judges it, which takes no notice of the nodes that it names.
    if (NodeFilter& filter = pod_set.pod.filter; filter.named_nodes.empty() && definition.run.keeps_progress()) {
      filter.named_nodes = nodes_named_by(filter);
      if (!filter.named_nodes.empty()) pod_set.signature = Digest().number(pod_set.signature).word("named").value();
    }
    for (const Container* container : pod_set.pod.all_containers()) {
      for (const EnvVar& variable : container->env) {
        if (variable.config && !variable.config->is_optional) definition.needed_config.push_back(*variable.config);
      }
    }
  }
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
  note_needs(definition);
  if (spec.reading().is_fresh()) warn_of_idle_wishes(spec, definition);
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

bool differ_only_in_remarks(const std::string& a, const std::string& b) {
  const auto substance = [](const std::string& document) {
    Json all = Json::parse(document);
    all.erase("labels");
    Labels annotations = all.value("annotations", Labels());
    std::erase_if(annotations,
                  [](const auto& each) { return !each.first.starts_with("berth/") || each.first == as_posted_key; });
    all["annotations"] = annotations;
    return all;
  };
  return substance(a) == substance(b);
}

bool same_pod_sets(const std::string& a, const std::string& b) {
  return Json::parse(a)["podSets"] == Json::parse(b)["podSets"];
}

}  // namespace berth::manifests
