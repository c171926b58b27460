#include <nlohmann/json.hpp>

#include "api/core/naming.h"
#include "api/core/operations.h"
#include "api/core/queue_status.h"
#include "engine/topology/repair.h"
#include "manifests/workload.h"
#include "storage/load.h"
#include "storage/records.h"

namespace berth::api {

using namespace engine;
using manifests::Form;
using manifests::Json;

namespace {

/// Writes a List item by item, since the tree of a large one would take many times the memory of its text.
class ListWriter {
 public:
  void add(const Json& item) { text_ += cat(std::exchange(separator_, ",\n"), item.dump()); }
  std::string finish() { return std::move(text_ += "\n]}"); }

 private:
  std::string text_ = R"({"apiVersion":"v1","kind":"List","items":[)";
  std::string_view separator_ = "\n";
};

class Writer {
 public:
  Writer(Core& core, Form form) : core_(core), form_(form) {}

  Json write(const Workload& workload) {
    Json& definition = definitions_[workload.spec.definition->id];
    if (definition.is_null()) definition = Json::parse(core_.definitions().document(workload.spec.definition->id));
    return manifests::write_workload(workload, definition, form_);
  }

  Json write(const storage::StoredObject& stored) {
    const auto& [kind, name] = stored.key;
    Json object = Json::parse(stored.document);
    object["apiVersion"] = manifests::api_version_of(kind);
    object["kind"] = name_of(kind);
    Json& metadata = object["metadata"];
    metadata.update({{"uid", stored.uid},
                     {"creationTimestamp", format_time(stored.created_at)},
                     {"generation", stored.generation}});
    if (!name.name.empty()) metadata["name"] = name.name;
    if (!name.space.empty()) metadata["namespace"] = name.space;
    if (Json status = status_of(stored); !status.is_null()) object["status"] = std::move(status);
    return object;
  }

 private:
  Json status_of(const storage::StoredObject& stored) {
    if (stored.key.kind == Kind::AdmissionCheck && form_ == Form::Kueue) return check_status(stored);
    if (stored.key.kind < Kind::Cohort) return nullptr;
    if (form_ == Form::Exact) return remembered_status(core_.state().site(), stored.key);
    if (!queues_) queues_.emplace(core_.state());
    return queues_->of(stored);
  }

  /// berth's own checks are Active without anybody saying so.
  static Json check_status(const storage::StoredObject& stored) {
    const auto check = std::get<AdmissionCheck>(manifests::parse_object(Kind::AdmissionCheck, stored.document));
    if (!check.active || !check.controller.starts_with("berth/")) return nullptr;
    const Json active{{"type", "Active"},
                      {"status", "True"},
                      {"reason", "Active"},
                      {"message", ""},
                      {"lastTransitionTime", format_time(stored.created_at)}};
    return {{"conditions", Json::array({active})}};
  }

  Core& core_;
  Form form_;
  std::map<std::int64_t, Json> definitions_;
  std::optional<QueueStatus> queues_;
};

Json full_paths(State& state, const Workload& workload) {
  Json pod_sets = Json::array();
  Fleet& fleet = state.snapshot().fleet();
  for (const PodSetAssignment& pod_set : workload.status.admission->pod_sets) {
    if (!pod_set.topology) continue;
    const FlavorTopology* topology = fleet.topology(pod_set);
    const bool hostnames_only = pod_set.topology->host_level() && pod_set.topology->path_levels.size() == 1;
    Json& domains = pod_sets.emplace_back(Json{{"podSet", pod_set.name}})["domains"];
    for (const DomainAssignment& domain : pod_set.topology->domains) {
      const auto path =
          topology && hostnames_only ? full_path(domain, *pod_set.topology, *topology, fleet) : std::nullopt;
      domains.push_back({{"path", path.value_or(domain.path)}, {"pods", domain.count}});
    }
  }
  return pod_sets;
}

Json flavor_nodes(const Objects& objects, const ResourceFlavor& flavor) {
  const Topology* topology = lookup(objects.topologies, flavor.topology);
  if (!topology) return Json::object();
  Json left_out = Json::array();
  for (const auto& [name, node] : objects.nodes) {
    if (const auto reason = why_left_out(node, flavor, *topology))
      left_out.push_back({{"name", name}, {"reason", *reason}});
  }
  return {{"nodes", objects.nodes.size() - left_out.size()}, {"nodesLeftOut", left_out}};
}

Json one_object(Core& core, const Query& query, bool with_derived) {
  const Kind kind = parse_kind(query.kind).kind;
  Writer writer(core, Form::Kueue);
  Json object;
  Json derived = Json::object();
  if (kind == Kind::Workload) {
    const Workload workload =
        storage::load_workload(core.sql(), core.definitions(), existing_workload(core, name_in(query)));
    object = writer.write(workload);
    if (with_derived && workload.status.admission) derived["placement"] = full_paths(core.state(), workload);
  } else {
    object = writer.write(existing_object(core, key_of(kind, name_in(query))));
    if (with_derived && kind == Kind::ResourceFlavor) {
      derived = flavor_nodes(core.state().objects(), core.state().objects().flavors.at(query.name));
    }
  }
  if (with_derived) object["derived"] = std::move(derived);
  return object;
}

}  // namespace

std::string get(Core& core, const Query& query) {
  if (!query.name.empty()) return one_object(core, query, false).dump();
  const Selection selection(query);
  const Kind kind = selection.kind.kind;
  Writer writer(core, Form::Kueue);
  ListWriter list;
  if (kind == Kind::Workload) {
    for (const auto& [id, workload] : storage::load_workloads(core.sql(), core.definitions(), query.space)) {
      if (selection.takes(*workload.spec.definition)) list.add(writer.write(workload));
    }
    return list.finish();
  }
  for (const auto& stored : storage::list_objects(core.sql(), kind, is_namespaced(kind) ? query.space : "")) {
    const Json object = writer.write(stored);
    if (selection.labels.matches(object["metadata"].value("labels", Labels()))) list.add(object);
  }
  return list.finish();
}

std::string describe(Core& core, const Query& query) { return one_object(core, query, true).dump(); }

std::string export_all(Core& core) {
  Writer writer(core, Form::Exact);
  ListWriter list;
  for (const std::string_view kind : names_of(Kind{})) {
    for (const auto& stored : storage::list_objects(core.sql(), from_name<Kind>(kind).value(), ""))
      list.add(writer.write(stored));
  }
  for (const auto& [id, workload] : storage::load_workloads(core.sql(), core.definitions(), ""))
    list.add(writer.write(workload));
  return list.finish();
}

}  // namespace berth::api
