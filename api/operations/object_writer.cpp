#include "api/operations/object_writer.h"

#include "api/auth/redaction.h"
#include "api/operations/standings.h"
#include "storage/hooks.h"

namespace berth::api {

using namespace engine;
using manifests::Form;

namespace {

/// berth's own checks are Active without anybody saying so.
Json check_status(const storage::StoredObject& stored) {
  const auto check = std::get<AdmissionCheck>(manifests::parse_object(Kind::AdmissionCheck, stored.document));
  if (!check.active || !check.controller.starts_with("berth/")) return nullptr;
  const Json active{{"type", "Active"},
                    {"status", "True"},
                    {"reason", "Active"},
                    {"message", ""},
                    {"lastTransitionTime", format_time(stored.created_at)}};
  return {{"conditions", Json::array({active})}};
}

Json hook_status(storage::Sql& sql, const storage::StoredObject& stored) {
  const auto place = storage::hook_place(sql, stored.key.name.name);
  if (!place) return nullptr;
  return {{"deliveredSeq", place->delivered_seq}, {"failures", place->failures}, {"message", place->message}};
}

}  // namespace

Json ObjectWriter::write(const Workload& workload) {
  constexpr std::size_t most_kept = 256;
  if (definitions_.size() > most_kept) definitions_.clear();
  Json& definition = definitions_[workload.spec.definition->id];
  if (definition.is_null()) definition = Json::parse(store_.definitions().document(workload.spec.definition->id));
  Json object = manifests::write_workload(workload, definition, form_);
  if (caller_.is_submitter() && object["status"].contains("conditions")) {
    for (Json& each : object["status"]["conditions"]) redact(caller_, each["message"].get_ref<std::string&>());
  }
  return object;
}

Json ObjectWriter::write(const storage::StoredObject& stored) {
  const auto& [kind, name] = stored.key;
  Json object = Json::parse(stored.document);
  object["apiVersion"] = manifests::api_version_of(kind);
  object["kind"] = name_of(kind);
  Json& metadata = object["metadata"];
  metadata.update(
      {{"uid", stored.uid}, {"creationTimestamp", format_time(stored.created_at)}, {"generation", stored.generation}});
  if (!name.name.empty()) metadata["name"] = name.name;
  if (!name.space.empty()) metadata["namespace"] = name.space;
  if (Json status = status_of(stored); !status.is_null()) object["status"] = std::move(status);
  return object;
}

Json ObjectWriter::status_of(const storage::StoredObject& stored) {
  if (stored.key.kind == Kind::AdmissionCheck && form_ == Form::Kueue) return check_status(stored);
  if (stored.key.kind == Kind::Hook) return form_ == Form::Exact ? Json() : hook_status(store_.sql(), stored);
  if (stored.key.kind < Kind::Cohort) return nullptr;
  if (form_ == Form::Exact) return remembered_status(store_.state().site(), stored.key);
  return store_.visit_state([&](State& state) -> Json {
    const std::string& name = stored.key.name.name;
    if (stored.key.kind == Kind::Budget)
      return state.objects().budgets.contains(name) ? budget_status(state, name) : Json();
    if (stored.key.kind == Kind::NodeReservation)
      return state.objects().node_reservations.contains(name) ? reservation_status(state, name) : Json();
    return queue_status(state, stored);
  });
}

}  // namespace berth::api
