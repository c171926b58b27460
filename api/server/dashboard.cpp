// The page, and the routes that only it needs.

#include "api/dashboard/views.h"
#include "api/server/decode.h"
#include "api/server/web_files.h"
#include "http/secrets.h"

namespace berth::api {

namespace {

Reply heartbeat(Call& call) {
  return {encode({}, {{"commit", cat(call.commit)}, {"now", format_time(call.store.now())}})};
}

Reply show_queues(Call& call) { return {encode({}, dashboard::queue_tree(call.store))}; }

Reply show_nodes(Call& call) { return {encode({}, dashboard::node_map(call.store))}; }

Reply show_timeline(Call& call) { return {encode({}, dashboard::coming_hours(call.store, call.caller))}; }

Reply show_usage(Call& call) {
  const std::chrono::minutes span(std::clamp<std::int64_t>(call.number("minutes").value_or(60), 1, 1'000'000));
  return {encode({}, dashboard::usage_over_time(call.store, call.query("resource"), span))};
}

Reply show_workloads(Call& call) {
  const auto typed = [&](std::string_view name) { return std::string(trim(call.query(name))); };
  const std::string states = typed("state");
  const dashboard::WorkloadSearch search{
      .filter = {.name = typed("text"),
                 .space = typed("space"),
                 .selector = typed("selector"),
                 .user = typed("user"),
                 .mine = call.flag("mine"),
                 .states = states.empty() ? std::vector<std::string>() : split(states, ','),
                 .queue = typed("queue"),
                 .active = call.flag("active")},
      .cluster_queue = typed("clusterQueue"),
      .node = typed("node"),
      .array = typed("array"),
      .lists_tasks = call.flag("tasks"),
      .before = call.number("before")};
  return {encode({}, dashboard::find_workloads(call.store, call.caller, search))};
}

Reply show_workload(Call& call) {
  const Name name{.name = call.query("name"), .space = call.query("space")};
  return {encode({}, dashboard::workload_details(call.store, call.caller, name))};
}

Reply show_output(Call& call) {
  const auto small = [&](std::string_view name) { return call.small_number(name).value_or(0); };
  const dashboard::OutputQuery query{.pod = {.workload_uid = call.query("uid"),
                                             .attempt = small("attempt"),
                                             .pod_set = call.query("podSet"),
                                             .rank = small("rank"),
                                             .try_number = small("try")},
                                     .stream = call.query("stream"),
                                     .from = call.query("from"),
                                     .before = call.query("before")};
  return {encode({}, dashboard::output_part(call.store, call.caller, query))};
}

}  // namespace

http::Response dashboard_page() {
  const auto hash = [](std::string_view text) { return formatted("'sha256-{}'", http::base64(sha256(text))); };
  // Anser is written for Node.js, and so expects a `module`.
  const std::string libraries = formatted("/*\n{}*/\n{}\n/*\n{}*/\nconst module = {{}};\n{}", web::uplot_licence,
                                          web::uplot, web::anser_licence, web::anser);
  http::Response page = text_response(formatted("{}<style>{}</style>\n<script>{}</script>\n<script>{}</script>\n",
                                                web::html, web::css, libraries, web::script),
                                      "text/html; charset=utf-8");
  page.headers["content-security-policy"] = formatted(
      "default-src 'none'; connect-src 'self'; img-src data:; frame-ancestors 'none'; form-action 'none'; style-src "
      "{}; script-src {} {}",
      hash(web::css), hash(libraries), hash(web::script));
  return page;
}

void add_dashboard_routes(std::vector<Route>& routes) {
  const auto route = [](std::string_view name, Lane lane, std::string_view summary, Reply (*handle)(Call&),
                        std::vector<std::string> query) {
    return Route{.method = "GET",
                 .path = cat("/dashboard/", name),
                 .audience = Audience::AnyRole,
                 .lane = lane,
                 .summary = formatted("For the dashboard, and free to change: {}", summary),
                 .handle = handle,
                 .request_schema = nullptr,
                 .response_schema = nullptr,
                 .query = std::move(query)};
  };
  routes.push_back({.method = "GET",
                    .path = "/",
                    .audience = Audience::AnyRole,
                    .lane = Lane::File,
                    .summary = "The dashboard",
                    .handle = [](Call&) { return Reply{dashboard_page()}; }});
  routes.insert(
      routes.end(),
      {route("heartbeat", Lane::File, "the time, and a number that each commit changes", heartbeat, {}),
       route("queues", Lane::Engine, "cohorts and queues", show_queues, {}),
       route("nodes", Lane::Engine, "the nodes and their use", show_nodes, {}),
       route("timeline", Lane::Engine, "time limits, promises and reservations", show_timeline, {}),
       route("usage", Lane::File, "usage over time", show_usage, {"resource", "minutes"}),
       route("workloads", Lane::File, "a page of workloads, the newest first", show_workloads,
             {"text", "space", "selector", "user", "mine", "state", "queue", "active", "clusterQueue", "node", "array",
              "tasks", "before"}),
       route("workload", Lane::File, "what a workload or an array asks for", show_workload, {"space", "name"}),
       route("output", Lane::File, "a part of one pod's output", show_output,
             {"uid", "attempt", "podSet", "rank", "try", "stream", "from", "before"})});
}

}  // namespace berth::api
