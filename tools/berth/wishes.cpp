#include "tools/berth/wishes.h"

#include "base/quantity.h"
#include "base/text.h"

namespace berth::tools {
namespace {

Row texts_at(const Json& document, const std::string& pointer) {
  Row texts;
  for (const Json& item : value_at(document, pointer)) texts.push_back(text_at(item, ""));
  return texts;
}

std::string pairs_at(const Json& document, const std::string& pointer) {
  Row pairs;
  for (const auto& item : value_at(document, pointer).items())
    pairs.push_back(formatted("{}={}", item.key(), text_at(item.value(), "")));
  return join(pairs, ", ");
}

std::string needs_of(const Json& container) {
  Json amounts = value_at(container, "/resources/limits");
  for (const auto& item : value_at(container, "/resources/requests").items()) amounts[item.key()] = item.value();
  Row parts;
  for (const auto& item : amounts.items())
    parts.push_back(formatted("{} {}", plain_amount(item.key(), text_at(item.value(), "")),
                              item.key() == gpu_resource ? "GPU" : item.key()));
  return join(parts, ", ");
}

std::string placement_of(const Json& pod_set) {
  Row parts;
  for (const auto& [key, words] :
       {std::pair("required", "all in one "), std::pair("preferred", "if possible in one ")}) {
    if (const std::string level = text_at(pod_set, cat("/topologyRequest/", key)); !level.empty())
      parts.push_back(words + level);
  }
  for (const Json& slice : value_at(pod_set, "/topologyRequest/podsetSliceRequiredTopologyConstraints"))
    parts.push_back(formatted("each {} in one {}", text_at(slice, "/size"), text_at(slice, "/topology")));
  if (const std::string level = text_at(pod_set, "/topologyRequest/podSetSliceRequiredTopology"); !level.empty())
    parts.push_back(formatted("each {} in one {}", text_at(pod_set, "/topologyRequest/podSetSliceSize"), level));
  if (const std::string labels = pairs_at(pod_set, "/template/spec/nodeSelector"); !labels.empty())
    parts.push_back("on nodes with " + labels);
  std::map<std::string, Row> nodes;
  for (const Json& term : value_at(
           pod_set,
           "/template/spec/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution/nodeSelectorTerms")) {
    for (const Json& test : value_at(term, "/matchFields"))
      nodes[text_at(test, "/operator") == "In" ? "on " : "not on "].push_back(text_at(test, "/values/0"));
  }
  for (const auto& [words, names] : nodes) parts.push_back(words + join(names, ","));
  return join(parts, "; ");
}

void add_pod_set(const Json& pod_set, bool is_named, std::vector<Row>& rows) {
  rows.push_back(
      {"Pods:", cat(text_at(pod_set, "/count"), is_named ? " of the pod set " + text_at(pod_set, "/name") : "")});
  for (const Json& container : value_at(pod_set, "/template/spec/containers")) {
    Row command = texts_at(container, "/command");
    std::ranges::move(texts_at(container, "/args"), std::back_inserter(command));
    rows.insert(rows.end(), {{"  Command:", as_typed(command)},
                             {"  Image:", text_at(container, "/image")},
                             {"  Folder:", text_at(container, "/workingDir")},
                             {"  Each has:", needs_of(container)}});
  }
  rows.push_back({"  Placed:", placement_of(pod_set)});
}

/// As the flags that ask for the same.
std::string flags_in(const Json& annotations) {
  const auto given = [&](std::string_view key) { return text_at(annotations, cat("/berth~1", key)); };
  Row flags;
  for (const std::string_view name : {"once", "exclusive", "spread", "requeue"}) {
    if (lowercase(given(name)) == "true") flags.push_back(cat("--", name));
  }
  if (lowercase(given("requeue")) == "false") flags.emplace_back("--no-requeue");
  if (!given("sealed-environment").empty()) flags.emplace_back("--all-env");
  for (const std::string_view name : {"signal", "begin", "reservation"}) {
    if (!given(name).empty()) flags.push_back(formatted("--{} {}", name, given(name)));
  }
  return join(flags, " ");
}

}  // namespace

std::vector<Row> wishes_of(const Json& workload) {
  const Json& annotations = value_at(workload, "/metadata/annotations");
  const Json policy = Json::parse(text_at(annotations, "/berth~1run-policy"), nullptr, false);
  std::vector<Row> rows{{"Title:", text_at(annotations, "/berth~1title")},
                        {"Account:", text_at(annotations, "/berth~1account")},
                        {"Comment:", text_at(annotations, "/berth~1comment")},
                        {"Labels:", pairs_at(workload, "/metadata/labels")},
                        {"Asks for:", flags_in(annotations)},
                        {"Output:", text_at(policy, "/output")},
                        {"Errors:", text_at(policy, "/error")}};
  const Json& pod_sets = value_at(workload, "/spec/podSets");
  for (const Json& pod_set : pod_sets) add_pod_set(pod_set, pod_sets.size() > 1, rows);
  return rows;
}

}  // namespace berth::tools
