#include "api/operations/control_nodes.h"

#include "api/operations/force.h"
#include "api/operations/naming.h"
#include "api/operations/operations.h"
#include "engine/commands/site_edit.h"
#include "manifests/manifest.h"
#include "manifests/node_marks.h"

namespace berth::api {

using namespace engine;

Applied edit_nodes(SiteStore& store, const Caller& caller, const std::vector<std::string>& names,
                   const std::function<void(Json& node)>& change) {
  State& state = store.state();
  SiteEdit edit;
  Applied result;
  for (const std::string& name : names) {
    storage::StoredObject stored = existing_object(store, caller, key_of(Kind::Node, {name}));
    auto document = Json::parse(stored.document);
    change(document);
    const bool same = std::exchange(stored.document, document.dump()) == stored.document;
    result.changes.push_back({.kind = "Node", .name = name, .action = same ? "unchanged" : "configured"});
    if (same) continue;
    ++stored.generation;
    const Object& node =
        edit.puts.emplace_back(stored.key.name, manifests::parse_object(Kind::Node, stored.document)).second;
    storage::put_object(store.sql(), stored, node, store.signature());
  }
  edit_site(state, std::move(edit));
  return result;
}

Applied control_nodes(SiteStore& store, const Caller& caller, const NodeControl& request) {
  using manifests::NodeMark;
  const NodeMark mark = request.action == NodeControl::Action::Cordon  ? NodeMark::Cordoned
                        : request.action == NodeControl::Action::Drain ? NodeMark::Drained
                                                                       : NodeMark::None;
  if (request.force && mark != NodeMark::Drained) throw Error(Error::Code::Invalid, "force: only draining takes it");
  if (!request.reason.empty() && mark == NodeMark::None)
    throw Error(Error::Code::Invalid, "reason: only cordoning and draining take it");
  if (request.reason.size() > 1024 || valid_text(request.reason) != request.reason)
    throw Error(Error::Code::Invalid, "reason: must be UTF-8 text of at most 1024 bytes");
  Applied result =
      edit_nodes(store, caller, request.nodes, [&](Json& node) { manifests::mark_node(node, mark, request.reason); });
  if (request.force) kill_on_nodes(store.state(), {request.nodes.begin(), request.nodes.end()}, result);
  return result;
}

}  // namespace berth::api
