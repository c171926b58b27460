#include "base/object_columns.h"

#include "base/host_list.h"
#include "base/lookup.h"
#include "base/text.h"
#include "base/vocabulary.h"

namespace berth {
namespace {

const Json* condition(const Json& object, const std::string& type) {
  for (const Json& each : value_at(object, "/status/conditions")) {
    if (text_at(each, "/type") == type) return &each;
  }
  return nullptr;
}

std::string activity(const Json& object) {
  const Json* active = condition(object, "Active");
  if (!active) return "Inactive";
  return text_at(*active, "/status") == "True" ? "Active" : text_at(*active, "/reason");
}

std::string node_state(const Json& node) {
  const Json* ready = condition(node, "Ready");
  const bool drained = text_at(node, "/metadata/annotations/berth~1closed") == "drained";
  return cat(ready && lowercase(text_at(*ready, "/status")) == "true" ? "Ready" : "NotReady",
             drained                                          ? ",Drained"
             : text_at(node, "/spec/unschedulable") == "true" ? ",Cordoned"
                                                              : "");
}

std::string levels(const Json& topology) {
  Row keys;
  for (const Json& level : value_at(topology, "/spec/levels")) keys.push_back(text_at(level, "/nodeLabel"));
  return join(keys, " > ");
}

std::string allocatable(const Json& node) {
  Row parts;
  for (const auto& item : value_at(node, "/status/allocatable").items())
    parts.push_back(formatted("{}={}", item.key(), plain_amount(item.key(), text_at(item.value(), ""))));
  return join(parts, ",");
}

}  // namespace

std::string pairs(const Json& map) {
  Row parts;
  for (const auto& item : map.items()) parts.push_back(formatted("{}={}", item.key(), text_at(item.value(), "")));
  return join(parts, ",");
}

std::string node_taints(const Json& node) {
  Row parts;
  for (const Json& taint : value_at(node, "/spec/taints")) {
    const std::string key = text_at(taint, "/key");
    const std::string value = text_at(taint, "/value");
    if (key != "berth/drain")
      parts.push_back(formatted("{}{}{}:{}", key, value.empty() ? "" : "=", value, text_at(taint, "/effect")));
  }
  return join(parts, ",");
}

std::string event_note(const EventRecord& event) {
  Json detail = Json::parse(event.detail);
  detail.erase("fullName");
  if (action_of(event) == EventAction::Created || action_of(event) == EventAction::Updated) return "";
  return detail.contains("message") && !detail.contains("check") ? text_at(detail, "/message") : pairs(detail);
}

std::vector<Column> columns_of(const std::string& kind) {
  const Column pending("PENDING", "/status/pendingWorkloads");
  const Column admitted("ADMITTED", "/status/admittedWorkloads");
  const Column active("STATUS", activity);
  const ByName<std::vector<Column>> all{
      {"Node", {{"STATUS", node_state}, {"ALLOCATABLE", allocatable}}},
      {"Pod", {{"NODE", "/spec/nodeName"}, {"PHASE", "/status/phase"}}},
      {"ConfigMap", {{"DATA", +[](const Json& map) { return cat(value_at(map, "/data").size()); }}}},
      {"Topology", {{"LEVELS", levels}}},
      {"ResourceFlavor",
       {{"TOPOLOGY", "/spec/topologyName"},
        {"NODE LABELS", +[](const Json& flavor) { return pairs(value_at(flavor, "/spec/nodeLabels")); }}}},
      {"AdmissionCheck", {{"CONTROLLER", "/spec/controllerName"}, active}},
      {"WorkloadPriorityClass", {{"VALUE", "/value"}}},
      {"PriorityClass", {{"VALUE", "/value"}, {"DEFAULT", "/globalDefault"}}},
      {"Cohort", {{"PARENT", "/spec/parentName"}}},
      {"ClusterQueue",
       {{"COHORT", "/spec/cohortName"}, {"STRATEGY", "/spec/queueingStrategy"}, pending, admitted, active}},
      {"NodeReservation",
       {{"STATUS", "/status/phase"},
        {"FROM (UTC)", +[](const Json& each) { return short_time(text_at(each, "/spec/from")); }},
        {"UNTIL (UTC)", +[](const Json& each) { return short_time(text_at(each, "/spec/until")); }},
        {"NODES", +[](const Json& each) { return fold_hosts(sorted_hosts(each["status"].value("nodes", Row()))); }},
        {"USERS", +[](const Json& each) { return join(each["spec"].value("users", Row()), ","); }},
        {"REASON", "/spec/reason"}}},
      {"Hook",
       {{"WHEN", "/spec/when"},
        {"COMMAND", +[](const Json& hook) { return shortened(as_typed(hook["spec"]["command"].get<Row>()), 60); }},
        {"DELIVERED UP TO", "/status/deliveredSeq"},
        {"FAILURE", "/status/message"}}},
      {"LocalQueue", {{"CLUSTERQUEUE", "/spec/clusterQueue"}, pending, admitted, active}}};
  const auto* found = lookup(all, kind);
  return found ? *found : std::vector<Column>();
}

}  // namespace berth
