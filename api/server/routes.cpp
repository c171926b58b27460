#include "api/server/routes.h"

#include "api/client/wire.h"
#include "api/metrics/metrics.h"

namespace berth::api {
namespace {

std::vector<Route> make_routes() {
  std::vector<Route> routes{
      {.method = "GET",
       .path = "/healthz",
       .audience = Audience::Anybody,
       .lane = Lane::Engine,
       .summary = "Whether the server answers, and its latest cycle was stored",
       .handle = [](Call& call) -> Reply {
         if (call.scheduler.is_failing()) throw Error(Error::Code::Unreachable, "the latest cycle could not be stored");
         return {text_response("ok\n", "text/plain")};
       }},
      {.method = "GET",
       .path = "/metrics",
       .audience = Audience::NoSubmitter,
       .lane = Lane::File,
       .summary = "Metrics, for Prometheus",
       .handle = [](Call& call) -> Reply {
         return {text_response(metrics_text(call.store, call.scheduler.counters(), call.hooks.backed_up_at()),
                               "text/plain; version=0.0.4")};
       }},
      {.method = "GET",
       .path = "/openapi.json",
       .audience = Audience::AnyRole,
       .lane = Lane::File,
       .summary = "This document",
       .handle = [](Call& call) -> Reply { return {encode(call.request, openapi_document())}; }}};
  for (const auto add : {add_verbs, add_object_routes, add_workload_routes, add_dashboard_routes}) add(routes);
  return routes;
}

bool path_matches(std::string_view pattern, const std::vector<std::string>& path, http::Fields& parameters) {
  parameters.clear();
  for (const std::string& given : path) {
    if (pattern.empty()) return false;
    const std::string_view step = pattern.substr(1, pattern.find('/', 1) - 1);
    if (step.starts_with('{') ? given.empty() : step != given) return false;
    if (step.starts_with('{')) parameters.emplace(step.substr(1, step.size() - 2), given);
    pattern.remove_prefix(step.size() + 1);
  }
  return pattern.empty() || (path.empty() && pattern == "/");
}

}  // namespace

std::optional<std::int64_t> Call::number(std::string_view name) const {
  const std::string given = query(name);
  if (given.empty()) return std::nullopt;
  const auto value = parse_integer(given);
  if (value < 0) throw Error(Error::Code::Invalid, formatted("{}: {} is not a whole number", name, given));
  return value;
}

std::optional<int> Call::small_number(std::string_view name) const {
  const auto given = number(name);
  return given ? std::optional(static_cast<int>(std::min<std::int64_t>(*given, std::numeric_limits<int>::max())))
               : std::nullopt;
}

bool Call::is_dry_run() const {
  const std::string given = query("dryRun");
  if (!given.empty() && given != "All") throw Error(Error::Code::Invalid, "dryRun: must be All");
  return !given.empty();
}

std::optional<std::chrono::steady_clock::time_point> Call::end_of_watch() const {
  const auto seconds = number("timeoutSeconds");
  if (!seconds) return std::nullopt;
  return std::chrono::steady_clock::now() + Seconds(std::min<std::int64_t>(*seconds, 86400));
}

const std::vector<Route>& all_routes() {
  static const std::vector<Route> routes = make_routes();
  return routes;
}

Match match_route(const http::Request& request) {
  Match match;
  for (const Route& route : all_routes()) {
    if (!path_matches(route.path, request.path, match.parameters)) continue;
    match.path_exists = true;
    if (route.method != request.method) continue;
    match.route = &route;
    break;
  }
  return match;
}

}  // namespace berth::api
