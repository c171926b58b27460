// The page, and the routes that only it needs.

#include "api/server/verbs.h"
#include "engine/model/timeline.h"
#include "http/secrets.h"
#include "storage/history.h"
#include "storage/records.h"
#include "storage/revisions.h"

namespace berth::api {

using namespace engine;

namespace {

#include "api/auth/redaction.h"
#include "web.inc"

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

Reply queue_tree(Call& call) {
  Snapshot& snapshot = call.core().state().snapshot();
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
  return {encode({}, tree)};
}

/// In columns, since there can be very many.
Reply node_map(Call& call) {
  Snapshot& snapshot = call.core().state().snapshot();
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
  return {encode({}, map)};
}

Reply find_workloads(Call& call) {
  const Caller& caller = call.core().caller();
  const bool sees_all = !caller.is_submitter() || contains(caller.access.namespaces, "*");
  const storage::Search search{call.query("text"),
                               call.query("state"),
                               call.query("node"),
                               sees_all ? std::nullopt : std::optional(caller.access.namespaces),
                               call.number("before").value_or(unlimited),
                               100};
  Json page{{"workloads", Json::array()}, {"next", nullptr}};
  auto found = storage::search_workloads(call.core().sql(), search);
  for (storage::ListedWorkload& each : found) redact(caller, each.record);
  for (const storage::ListedWorkload& each : found) page["workloads"].push_back(each.record);
  if (std::ssize(found) == search.most) page["next"] = found.back().id;
  return {encode({}, page)};
}

Reply usage_over_time(Call& call) {
  const Duration span =
      std::chrono::minutes(std::clamp<std::int64_t>(call.number("minutes").value_or(60), 1, 1'000'000));
  const Time until = call.core().now();
  const Time since = until - span;
  const std::string resource = call.query("resource");
  ByName<Timeline> by_queue;
  for (const storage::PastUse& use : storage::past_uses(call.core().sql(), resource, since)) {
    by_queue.try_emplace(use.cluster_queue, span)
        .first->second.add(use.from - since, use.until.value_or(until) - since,
                           Quantity::of(resource, use.amount).to_double());
  }
  Json series = Json::object();
  for (const auto& [queue, timeline] : by_queue) series[queue] = timeline.means();
  return {encode({}, {{"since", format_time(since)}, {"until", format_time(until)}, {"series", series}})};
}

Reply changes(Call& /*call*/) {
  const auto next = [](LocalDatabase& database) -> Feed::Part {
    return {cat(storage::site_revision(database.core().sql()), "\n")};
  };
  return {text_response("", "text/plain"), std::make_shared<Feed>(Feed{next})};
}

}  // namespace

http::Response dashboard_page() {
  const auto hash = [](std::string_view text) { return cat("'sha256-", http::base64(http::sha256(text)), "'"); };
  http::Response page = text_response(cat(web_html, "<style>", web_css, "</style>\n<script>", web_js, "</script>\n"),
                                      "text/html; charset=utf-8");
  page.headers["content-security-policy"] =
      cat("default-src 'none'; connect-src 'self'; img-src data:; frame-ancestors 'none'; form-action 'none'; ",
          "style-src ", hash(web_css), "; script-src ", hash(web_js));
  return page;
}

void add_dashboard_routes(std::vector<Route>& routes) {
  const auto route = [](std::string_view name, Lane lane, std::string_view summary, Reply (*handle)(Call&),
                        std::vector<std::string> query) {
    return Route{"GET",
                 cat("/dashboard/", name),
                 Audience::AnyRole,
                 lane,
                 cat("For the dashboard, and free to change: ", summary),
                 handle,
                 nullptr,
                 nullptr,
                 std::move(query)};
  };
  routes.insert(
      routes.end(),
      {
          {"GET", "/", Audience::AnyRole, Lane::File, "The dashboard", [](Call&) { return Reply{dashboard_page()}; }},
          route("queues", Lane::Engine, "cohorts and queues", queue_tree, {}),
          route("nodes", Lane::Engine, "the nodes and their use", node_map, {}),
          route("workloads", Lane::File, "a page of workloads, the newest first", find_workloads,
                {"text", "state", "node", "before"}),
          route("usage", Lane::File, "usage over time", usage_over_time, {"resource", "minutes"}),
          route("changes", Lane::File, "a line after each commit", changes, {}),
      });
}

}  // namespace berth::api
