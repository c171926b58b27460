#include "manifests/node_marks.h"

#include <nlohmann/json.hpp>

#include "engine/model/selectors.h"

namespace berth::manifests {
namespace {

constexpr const char* mark_key = "berth/closed";
constexpr const char* reason_key = "berth/closed-reason";

NodeMark mark_of(const Json& node) {
  const std::string word = node.value(Json::json_pointer("/metadata/annotations") / mark_key, "");
  return word.empty() ? NodeMark::None : word == "drained" ? NodeMark::Drained : NodeMark::Cordoned;
}

void erase_if_empty(Json& map, const char* key) {
  if (map[key].empty()) map.erase(key);
}

}  // namespace

std::string reason_for_mark(const Json& node) {
  return node.value(Json::json_pointer("/metadata/annotations") / reason_key, "");
}

void mark_node(Json& node, NodeMark mark, const std::string& reason) {
  if (mark == NodeMark::Cordoned) mark = std::max(mark, mark_of(node));
  Json& annotations = node["metadata"]["annotations"];
  Json& spec = node["spec"];
  Json taints;
  for (const Json& taint : spec["taints"]) {
    if (taint["key"] != std::string(engine::drain_taint)) taints.push_back(taint);
  }
  if (mark == NodeMark::Drained) taints.push_back({{"key", engine::drain_taint}, {"effect", "NoExecute"}});
  spec["taints"] = std::move(taints);
  annotations[mark_key] = mark == NodeMark::Drained ? "drained" : "cordoned";
  if (!reason.empty()) annotations[reason_key] = reason;
  spec["unschedulable"] = true;
  if (mark == NodeMark::None) {
    annotations.erase(mark_key);
    annotations.erase(reason_key);
    spec.erase("unschedulable");
  }
  erase_if_empty(spec, "taints");
  erase_if_empty(node, "spec");
  erase_if_empty(node["metadata"], "annotations");
}

void keep_node_mark(const Json& stored, Json& applied) {
  const NodeMark mark = mark_of(stored);
  if (mark != NodeMark::None && !applied.contains(Json::json_pointer("/spec/unschedulable")))
    mark_node(applied, mark, reason_for_mark(stored));
}

}  // namespace berth::manifests
