#include <nlohmann/json.hpp>

#include "api/operations/naming.h"
#include "api/operations/object_writer.h"
#include "api/operations/operations.h"
#include "api/operations/selection.h"
#include "engine/round/repair.h"
#include "manifests/selector_text.h"
#include "storage/load.h"
#include "storage/records.h"

namespace berth::api {

using namespace engine;
using manifests::Form;

namespace {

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

Json flavor_nodes(const Objects& objects, const std::string& flavor_name) {
  const ResourceFlavor* flavor = lookup(objects.flavors, flavor_name);
  const Topology* topology = flavor ? lookup(objects.topologies, flavor->topology) : nullptr;
  if (!topology) return Json::object();
  Json left_out = Json::array();
  for (const auto& [name, node] : objects.nodes) {
    if (const auto reason = why_left_out(node, *flavor, *topology))
      left_out.push_back({{"name", name}, {"reason", *reason}});
  }
  return {{"nodes", objects.nodes.size() - left_out.size()}, {"nodesLeftOut", left_out}};
}

Json one_object(SiteStore& store, const Caller& caller, const Query& query, bool with_derived) {
  const Kind kind = kind_on_site(store, query.kind);
  ObjectWriter writer(store, caller, Form::Kueue);
  Json object;
  Json derived = Json::object();
  if (kind == Kind::Workload) {
    const Workload workload = inspected_workload(store, caller, name_in(query));
    object = writer.write(workload);
    if (with_derived && workload.status.admission)
      derived["placement"] = store.visit_state([&](State& state) { return full_paths(state, workload); });
  } else {
    object = writer.write(existing_object(store, caller, key_of(kind, name_in(query))));
    if (with_derived && kind == Kind::ResourceFlavor) {
      derived = store.visit_state([&](State& state) { return flavor_nodes(state.objects(), query.name); });
    }
  }
  if (with_derived) object["derived"] = std::move(derived);
  return object;
}

void write_workloads(SiteStore& store, const Caller& caller, const Query& query, const Sink<std::string_view>& take) {
  std::set<WorkloadId> ids;
  visit_selected(store, caller, query, [&](const storage::ListedWorkload& listed) {
    const WorkloadRecord& record = listed.record;
    if (!query.name.empty()) caller.check_inspection(record.name, record.submitted_by);
    if (caller.may_inspect(record.name, record.submitted_by)) ids.insert(listed.id);
  });
  ObjectWriter writer(store, caller, Form::Kueue);
  ListWriter list(take);
  while (!ids.empty()) {
    const WorkloadId before{static_cast<std::int64_t>(*ids.begin()) - 1};
    for (const auto& [id, workload] : storage::load_workloads(store.sql(), store.definitions(), query.space, before,
                                                              std::min<std::int64_t>(256, std::ssize(ids)))) {
      if (ids.erase(id) > 0) list.add(writer.write(workload));
    }
  }
  list.finish();
}

}  // namespace

void write_objects(SiteStore& store, const Caller& caller, const Query& query, const Sink<std::string_view>& take) {
  const Kind kind = kind_on_site(store, query.kind);
  if (kind != Kind::Workload && narrows_workloads(query))
    throw Error(Error::Code::Invalid, formatted("a {} is chosen only by its name or its labels", name_of(kind)));
  const bool is_array = kind == Kind::Workload && !query.name.empty() && !has_workload(store, name_in(query));
  if (!query.name.empty() && !is_array) return take(one_object(store, caller, query, false).dump());
  if (is_namespaced(kind)) caller.check_namespace(query.space);
  if (kind == Kind::Workload) return write_workloads(store, caller, query, take);
  const LabelSelector labels = manifests::parse_selector(query.selector);
  ObjectWriter writer(store, caller, Form::Kueue);
  ListWriter list(take);
  storage::visit_objects(
      store.sql(), kind, is_namespaced(kind) ? query.space : "", std::nullopt, [&](const auto& stored) {
        const Json object = writer.write(stored);
        if (caller.sees(stored.key.name.space) && labels.matches(object["metadata"].value("labels", Labels())))
          list.add(object);
        return true;
      });
  list.finish();
}

std::string get(SiteStore& store, const Caller& caller, const Query& query) {
  std::string text;
  write_objects(store, caller, query, [&](std::string_view piece) { text += piece; });
  return text;
}

std::string describe(SiteStore& store, const Caller& caller, const Query& query) {
  return one_object(store, caller, query, true).dump();
}

}  // namespace berth::api
