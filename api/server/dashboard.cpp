// The page, and the routes that only it needs.

#include "api/operations/collection.h"
#include "api/operations/overview.h"
#include "api/server/decode.h"
#include "http/secrets.h"

namespace berth::api {

namespace {

#include "web.inc"

Reply show_queues(Call& call) { return {encode({}, queue_tree(call.store, call.caller))}; }

Reply show_nodes(Call& call) { return {encode({}, node_map(call.store, call.caller))}; }

Reply show_workloads(Call& call) {
  const WorkloadSearch search{.text = call.query("text"),
                              .state = call.query("state"),
                              .node = call.query("node"),
                              .before = call.number("before")};
  return {encode({}, find_workloads(call.store, call.caller, search))};
}

Reply show_usage(Call& call) {
  const std::chrono::minutes span(std::clamp<std::int64_t>(call.number("minutes").value_or(60), 1, 1'000'000));
  return {encode({}, usage_over_time(call.store, call.caller, call.query("resource"), span))};
}

Reply changes(Call& /*call*/) {
  const auto next = [](SiteStore& store, const Caller& /*caller*/) -> Feed::Part {
    return {cat(Collection::revisions(store).second, "\n")};
  };
  return {.response = text_response("", "text/plain"), .feed = std::make_shared<Feed>(Feed{next})};
}

}  // namespace

http::Response dashboard_page() {
  const auto hash = [](std::string_view text) { return formatted("'sha256-{}'", http::base64(http::sha256(text))); };
  http::Response page =
      text_response(formatted("{}<data id=states value={}></data>\n<style>{}</style>\n<script>{}</script>\n", web_html,
                              join(names_of(WorkloadState{}), ","), web_css, web_js),
                    "text/html; charset=utf-8");
  page.headers["content-security-policy"] = formatted(
      "default-src 'none'; connect-src 'self'; img-src data:; frame-ancestors 'none'; form-action 'none'; style-src "
      "{}; script-src {}",
      hash(web_css), hash(web_js));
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
  routes.insert(routes.end(), {
                                  {.method = "GET",
                                   .path = "/",
                                   .audience = Audience::AnyRole,
                                   .lane = Lane::File,
                                   .summary = "The dashboard",
                                   .handle = [](Call&) { return Reply{dashboard_page()}; }},
                                  route("queues", Lane::Engine, "cohorts and queues", show_queues, {}),
                                  route("nodes", Lane::Engine, "the nodes and their use", show_nodes, {}),
                                  route("workloads", Lane::File, "a page of workloads, the newest first",
                                        show_workloads, {"text", "state", "node", "before"}),
                                  route("usage", Lane::File, "usage over time", show_usage, {"resource", "minutes"}),
                                  route("changes", Lane::File, "a line after each commit", changes, {}),
                              });
}

}  // namespace berth::api
