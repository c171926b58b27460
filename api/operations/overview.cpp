#include "api/operations/overview.h"

#include "api/auth/redaction.h"
#include "base/public_json.h"
#include "engine/model/timeline.h"
#include "storage/history.h"
#include "storage/records.h"

namespace berth::api {

using namespace engine;

namespace {

Json quotas_of(const QuotaNode& node, const ResourceIds& resources) {
  Json quotas = Json::array();
  for (PairId pair = 0; pair < node.cells.size(); ++pair) {
    const QuotaCell& cell = node.cells[pair];
    if (!cell.declared) continue;
    const std::string& resource = resources.name(node.tree->pairs[pair].resource);
    quotas.push_back({{"flavor", node.tree->pairs[pair].flavor},
                      {"resource", resource},
                      {"used", Quantity::of(resource, saturate(cell.used)).to_double()},
                      {"nominal", Quantity::of(resource, cell.nominal).to_double()}});
  }
  return quotas;
}

}  // namespace

Json queue_tree(SiteStore& store, const Caller& /*caller*/) {
  Snapshot& snapshot = store.state().snapshot();
  Json tree{{"cohorts", Json::array()}, {"queues", Json::array()}, {"nodes", snapshot.fleet().nodes().size()}};
  const auto entry = [&](const QuotaNode& node) {
    return Json{{"name", node.name},
                {"parent", node.parent ? node.parent->name : ""},
                {"quotas", quotas_of(node, snapshot.resources())}};
  };
  for (const auto& [name, cohort] : snapshot.forest().cohorts()) tree["cohorts"].push_back(entry(cohort));
  for (const ClusterQueueSnapshot& queue : snapshot.forest().queues()) {
    tree["queues"]
        .emplace_back(entry(queue))
        .update({{"waiting", queue.waiting.size()},
                 {"holding", queue.holders.size()},
                 {"trouble", queue.inactivity ? queue.inactivity->message : ""}});
  }
  return tree;
}

Json node_map(SiteStore& store, const Caller& /*caller*/) {
  Snapshot& snapshot = store.state().snapshot();
  Fleet& fleet = snapshot.fleet();
  std::set<std::string> resources;
  Json map{{"names", Json::array()},
           {"states", Json::array()},
           {"paths", Json::object()},
           {"capacity", Json::object()},
           {"used", Json::object()}};
  for (const auto& [name, node] : fleet.nodes()) {
    map["names"].push_back(*name);
    map["states"].push_back(!node->ready ? "not ready" : node->unschedulable ? "cordoned" : "");
    for (const auto& [key, topology] : snapshot.objects().topologies)
      map["paths"][key].push_back(path_of(*node, topology).value_or(""));
    for (const auto& entry : node->allocatable) resources.insert(entry.first);
  }
  for (const std::string& resource : resources) {
    const ResourceId id = snapshot.resources().id(resource);
    Json& capacity = map["capacity"][resource];
    Json& used = map["used"][resource];
    for (NodeId node = 0; node < fleet.nodes().size(); ++node) {
      const Amount* has = lookup(fleet.nodes()[node].node->allocatable, resource);
      const Amount total = has ? *has : 0;
      capacity.push_back(Quantity::of(resource, total).to_double());
      used.push_back(
          Quantity::of(resource, minus(total, fleet.node_room(Occupancy::AsItIs).free(node, id))).to_double());
    }
  }
  return map;
}

Json find_workloads(SiteStore& store, const Caller& caller, const WorkloadSearch& given) {
  const bool sees_all = !caller.is_submitter() || contains(caller.access.namespaces, "*");
  const storage::Search search{.text = given.text,
                               .state = given.state,
                               .node = given.node,
                               .namespaces = sees_all ? std::nullopt : std::optional(caller.access.namespaces),
                               .before = given.before.value_or(unlimited),
                               .most = 100};
  Json page{{"workloads", Json::array()}, {"next", nullptr}};
  auto found = storage::search_workloads(store.sql(), search);
  for (storage::ListedWorkload& each : found) redact(caller, each.record);
  for (const storage::ListedWorkload& each : found) page["workloads"].push_back(to_tree(each.record));
  if (std::ssize(found) == search.most) page["next"] = found.back().id;
  return page;
}

Json usage_over_time(SiteStore& store, const Caller& /*caller*/, const std::string& resource, Duration span) {
  const Time until = store.now();
  const Time since = until - span;

  ByName<Timeline> by_queue;
  for (const storage::PastUse& use : storage::past_uses(store.sql(), resource, since)) {
    by_queue.try_emplace(use.cluster_queue, span)
        .first->second.add(use.from - since, use.until.value_or(until) - since,
                           Quantity::of(resource, use.amount).to_double());
  }
  Json series = Json::object();
  for (const auto& [queue, timeline] : by_queue) series[queue] = timeline.means();
  return {{"since", format_time(since)}, {"until", format_time(until)}, {"series", series}};
}

}  // namespace berth::api
