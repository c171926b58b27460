#include "manifests/node_marks.h"

#include <nlohmann/json.hpp>

#include "base/described_json.h"
#include "engine/model/selectors.h"

namespace berth::manifests {
namespace {

constexpr const char* mark_key = "berth/closed";
constexpr const char* reason_key = "berth/closed-reason";
constexpr const char* health_key = "berth/closed-by-hooks";

/// All of a Node that says whether, and why, it is closed.
struct Closure {
  NodeMark mark = NodeMark::None;
  std::string reason;
  bool unschedulable = false;
  bool has_drain_taint = false;
};
BOOST_DESCRIBE_STRUCT(Closure, (), (mark, reason, unschedulable, has_drain_taint))

struct HealthMark {
  NodeMark mark = NodeMark::None;
  std::string reason;
};
BOOST_DESCRIBE_STRUCT(HealthMark, (), (mark, reason))

struct Marks {
  Closure below;  ///< What the Node would be without the others.
  std::map<std::string, HealthMark> hooks;
};
BOOST_DESCRIBE_STRUCT(Marks, (), (below, hooks))

std::string annotation_of(const Json& node, const char* key) {
  return node.value(Json::json_pointer("/metadata/annotations") / key, "");
}

bool is_drain_taint(const Json& taint) { return taint["key"] == std::string(engine::drain_taint); }

Marks marks_of(const Json& node) {
  if (const std::string kept = annotation_of(node, health_key); !kept.empty()) {
    try {
      return from_tree<Marks>(Json::parse(kept));
    } catch (const Json::exception&) {
      // Somebody has edited it, so what shows counts as theirs.
    }
  }
  const std::string word = annotation_of(node, mark_key);
  return {.below = {.mark = word.empty()        ? NodeMark::None
                            : word == "drained" ? NodeMark::Drained
                                                : NodeMark::Cordoned,
                    .reason = annotation_of(node, reason_key),
                    .unschedulable = node.value(Json::json_pointer("/spec/unschedulable"), Json()) == true,
                    .has_drain_taint =
                        std::ranges::any_of(node.value(Json::json_pointer("/spec/taints"), Json()), is_drain_taint)}};
}

void close(Closure& closure, NodeMark mark, const std::string& reason) {
  closure.mark = std::max(closure.mark, mark);
  if (!reason.empty()) closure.reason = reason;
  closure.unschedulable = true;
  closure.has_drain_taint = closure.has_drain_taint || closure.mark == NodeMark::Drained;
}

/// An empty or a false value is left out.
void put_or_erase(Json& map, const char* key, Json value) {
  map[key] = std::move(value);
  const Json& kept = map[key];
  if (kept.is_string() ? kept.get_ref<const std::string&>().empty() : kept.empty() || kept == false) map.erase(key);
}

void write_marks(Json& node, const Marks& marks) {
  Closure shown = marks.below;
  for (const auto& [hook, health] : marks.hooks) close(shown, health.mark, shown.reason.empty() ? health.reason : "");
  Json annotations = node["metadata"]["annotations"];
  put_or_erase(annotations, mark_key,
               shown.mark == NodeMark::None      ? ""
               : shown.mark == NodeMark::Drained ? "drained"
                                                 : "cordoned");
  put_or_erase(annotations, reason_key, shown.reason);
  put_or_erase(annotations, health_key, marks.hooks.empty() ? "" : to_tree(marks).dump());
  put_or_erase(node["metadata"], "annotations", std::move(annotations));

  Json spec = node["spec"];
  Json taints;
  for (const Json& taint : spec["taints"]) {
    if (!is_drain_taint(taint)) taints.push_back(taint);
  }
  if (shown.has_drain_taint) taints.push_back({{"key", engine::drain_taint}, {"effect", "NoExecute"}});
  put_or_erase(spec, "taints", std::move(taints));
  put_or_erase(spec, "unschedulable", shown.unschedulable);
  put_or_erase(node, "spec", std::move(spec));
}

}  // namespace

std::string reason_for_mark(const Json& node) { return annotation_of(node, reason_key); }

void mark_node(Json& node, NodeMark mark, const std::string& reason) {
  Marks marks = mark == NodeMark::None ? Marks() : marks_of(node);
  if (mark != NodeMark::None) close(marks.below, mark, reason);
  write_marks(node, marks);
}

void cordon_node_once(Json& node, const std::string& reason) {
  if (marks_of(node).below.mark == NodeMark::None) mark_node(node, NodeMark::Cordoned, reason);
}

void set_health_mark(Json& node, const std::string& hook, NodeMark mark, const std::string& reason) {
  Marks marks = marks_of(node);
  // The first reason stays, or a figure in it would rewrite the Node at each run.
  const HealthMark* known = lookup(marks.hooks, hook);
  if ((known ? known->mark : NodeMark::None) == mark) return;
  marks.hooks[hook] = {.mark = mark, .reason = reason};
  if (mark == NodeMark::None) marks.hooks.erase(hook);
  write_marks(node, marks);
}

void keep_node_mark(const Json& stored, Json& applied) {
  const Marks old = marks_of(stored);
  // What an executor says of its machine is not an admin's word on the mark.
  const bool is_from_executor = applied.contains(Json::json_pointer("/metadata/labels") / "berth/executor");
  const bool keeps_mark = old.below.mark != NodeMark::None &&
                          (is_from_executor || !applied.contains(Json::json_pointer("/spec/unschedulable")));
  if (!keeps_mark && old.hooks.empty()) return;
  Marks marks{.below = marks_of(applied).below, .hooks = old.hooks};
  if (keeps_mark) close(marks.below, old.below.mark, old.below.reason);
  write_marks(applied, marks);
}

}  // namespace berth::manifests
