#include "api/operations/job_nodes.h"

#include <berth/error.h>

#include <nlohmann/json.hpp>

namespace berth::api {

using namespace engine;

namespace {

Json requirement(std::string_view key, std::string_view test, const std::string& value) {
  return {{"key", key}, {"operator", test}, {"values", Json::array({value})}};
}

void check_nodes_exist(const Job& job, const Objects& objects) {
  for (const auto& [flag, names] : {std::pair("--node", job.nodes), std::pair("--exclude", job.excluded_nodes)}) {
    for (const std::string& name : names) {
      if (!objects.nodes.contains(name))
        throw Error(Error::Code::NotFound, formatted("{}: there is no node {}; see: berth get nodes", flag, name));
    }
  }
}

/// Any of the terms may match, and each can name only one node to be on.
Json terms_on_names(const Job& job) {
  Json terms = Json::array();
  for (const std::string& node : job.nodes) {
    if (!contains(job.excluded_nodes, node))
      terms.push_back({{"matchFields", Json::array({requirement("metadata.name", "In", node)})}});
  }
  if (terms.empty() && !job.nodes.empty())
    throw Error(Error::Code::Invalid, "--exclude leaves none of the nodes of --node");
  if (!job.nodes.empty()) return terms;
  terms.push_back(Json::object());
  for (const std::string& node : job.excluded_nodes)
    terms[0]["matchFields"].push_back(requirement("metadata.name", "NotIn", node));
  return terms;
}

bool may_use(const Job& job, const std::string& name, const Node& node) {
  const auto has_all = [&](const auto& labels) {
    return NodeFilter{.selector = {labels.begin(), labels.end()}}.accepts_node(name, node.labels, {});
  };
  return (job.nodes.empty() || contains(job.nodes, name)) &&
         (job.node_labels.empty() || std::ranges::any_of(job.node_labels, has_all));
}

}  // namespace

Json node_affinity(const Job& job, const Objects& objects) {
  if (job.nodes.empty() && job.excluded_nodes.empty() && job.node_labels.empty()) return nullptr;
  check_nodes_exist(job, objects);
  const Json on_names = terms_on_names(job);
  Json terms = job.node_labels.empty() ? on_names : Json::array();
  for (const auto& labels : job.node_labels) {
    for (Json term : on_names) {
      for (const auto& [key, value] : labels) term["matchExpressions"].push_back(requirement(key, "In", value));
      if (term.empty()) return nullptr;
      terms.push_back(std::move(term));
    }
  }
  return {{"nodeAffinity", {{"requiredDuringSchedulingIgnoredDuringExecution", {{"nodeSelectorTerms", terms}}}}}};
}

std::vector<std::string> flavors_for(const Job& job, const ClusterQueue* queue, const Objects& objects) {
  if (!job.flavors.empty() || (job.nodes.empty() && job.node_labels.empty()) || !queue || objects.nodes.empty())
    return job.flavors;
  std::vector<std::string> names = queue->flavor_names();
  const auto removed = std::erase_if(names, [&](const std::string& name) {
    const ResourceFlavor* flavor = lookup(objects.flavors, name);
    return flavor && std::ranges::none_of(objects.nodes, [&, own = NodeFilter{.selector = flavor->node_labels}](
                                                             const auto& each) {
             return own.accepts_node(each.first, each.second.labels, {}) && may_use(job, each.first, each.second);
           });
  });
  if (names.empty() && !job.nodes.empty())
    throw Error(Error::Code::Invalid, "--node: no flavor of this queue has any of these nodes");
  return removed > 0 ? names : job.flavors;
}

}  // namespace berth::api
