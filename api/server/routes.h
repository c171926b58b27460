#pragma once

// Everything that a server answers. The OpenAPI document is made from this table.

#include <nlohmann/json.hpp>

#include "api/auth/audience.h"
#include "api/driver/scheduler.h"
#include "api/operations/verbs.h"
#include "http/message.h"

namespace berth::api {

/// The rest of an answer that comes in parts. It is asked on a reading thread, each time in a new transaction.
struct Feed {
  struct Part {
    std::string text;
    bool is_last = false;
    bool has_more = false;  ///< Ask again at once.
  };

  std::function<Part(SiteStore&, const Caller&)> next;
  std::string workload_uid;  ///< Only a change to this workload is news; empty means any change.
  bool polls = false;        ///< News can come without a commit.
  std::optional<std::chrono::steady_clock::time_point> ends_at;

  /// If it is set, then before each part it moves on, and the workloads that have changed since are named. Nothing
  /// for those means that it lay too far back.
  std::optional<std::int64_t> known_commit;
  std::optional<std::set<std::string>> changed_uids;
};

struct Reply {
  http::Response response;
  std::shared_ptr<Feed> feed;
  std::optional<StepId> step;  ///< In place of an answer, the connection is joined to this step.
};

/// What requests need of the server around them. For the lane File, only `backed_up_at`.
struct ServerHooks {
  std::function<void()> request_step;
  std::function<void()> yield;  ///< Throws Error to refuse.
  /// The time of the newest scheduled copy, or long ago if there is none; nothing if none are scheduled.
  std::function<std::optional<Time>()> backed_up_at;
};

struct Call {
  SiteStore& store;
  const Caller& caller;
  Scheduler& scheduler;  ///< For the lane File, only its counters.
  const http::Request& request;
  http::Fields parameters;  ///< From the path.
  const ServerHooks& hooks;
  std::int64_t commit = 0;  ///< One that the call sees, as Feeds numbers them.

  [[nodiscard]] std::string query(std::string_view name) const { return http::field(request.query, name); }

  /// Throws Error for one that is not a number, or is negative.
  [[nodiscard]] std::optional<std::int64_t> number(std::string_view name) const;
  /// The same, cut to what an int holds.
  [[nodiscard]] std::optional<int> small_number(std::string_view name) const;
  [[nodiscard]] bool flag(std::string_view name) const { return query(name) == "true" || query(name) == "1"; }
  [[nodiscard]] bool is_dry_run() const;
  [[nodiscard]] std::optional<std::chrono::steady_clock::time_point> end_of_watch() const;
};

struct Route {
  std::string method;
  std::string path;  ///< With {parameters}.
  Audience audience = Audience::Admins;
  Lane lane = Lane::File;
  std::string summary;
  std::function<Reply(Call&)> handle;

  // For the OpenAPI document. A schema is null if there is no body, or it is not JSON.
  Json (*request_schema)() = nullptr;
  Json (*response_schema)() = nullptr;
  std::vector<std::string> query;
  bool is_documented = true;

  bool acts_on_server = false;  ///< And so has to stay in the lane Engine, however long a step takes.

  /// For a write that names users or groups, or has much to parse. It runs first, on a thread that may take its time.
  void (*prepare)(const http::Request&, Caller&) = nullptr;
  std::size_t prepare_from_bytes = 0;  ///< For a shorter body it is left out.
};

const std::vector<Route>& all_routes();
void add_verbs(std::vector<Route>& routes);
void add_object_routes(std::vector<Route>& routes);
void add_workload_routes(std::vector<Route>& routes);
void add_dashboard_routes(std::vector<Route>& routes);

struct Match {
  const Route* route = nullptr;
  http::Fields parameters;
  bool path_exists = false;
};

Match match_route(const http::Request& request);

Json openapi_document();
http::Response dashboard_page();

}  // namespace berth::api
