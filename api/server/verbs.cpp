// Client's calls, as POST /apis/berth/v1/VERB with the argument as the body.

#include "api/server/verbs.h"
#include "api/operations/access.h"

namespace berth::api {
namespace {

template <class Argument>
Argument argument_of(const Call& call) {
  auto argument = decode<Argument>(call.request);
  if constexpr (requires { argument.idempotency_key; }) {
    if (argument.idempotency_key.empty())
      argument.idempotency_key = http::field(call.request.headers, "idempotency-key");
  }
  return argument;
}

template <class Argument>
constexpr bool names_a_user = std::is_same_v<Argument, Access> || std::is_same_v<Argument, NewToken>;

template <class Argument>
void look_up_user(const http::Request& request, KnownNames& into) {
  if constexpr (std::is_same_v<Argument, NewToken>) {
    look_up_names(decode<NewToken>(request).access, into);
  } else {
    look_up_names(decode<Access>(request), into);
  }
}

template <class Result, class... Argument>
Route verb(std::string_view name, Result (Client::*method)(const Argument&...), Audience audience, Lane lane,
           std::string summary) {
  const auto handle = [method](Call& call) -> Reply {
    if constexpr (std::is_void_v<Result>) {
      (call.database.*method)(argument_of<Argument>(call)...);
      return {encode(call.request, nullptr)};
    } else {
      return {encode(call.request, (call.database.*method)(argument_of<Argument>(call)...))};
    }
  };
  Route route{"POST", verb_path(name), audience, lane, std::move(summary), handle, nullptr, schema_for<Result>};
  ((route.request_schema = schema_for<Argument>), ...);
  if constexpr ((names_a_user<Argument> || ...)) route.look_up = look_up_user<Argument...>;
  return route;
}

Reply await_change(Call& call) {
  const auto seen = decode<WorkloadRecord>(call.request);
  if (const auto now = call.database.changed_record(seen)) return {encode(call.request, *now)};
  const auto next = [seen,
                     form = http::Request{.headers = call.request.headers}](LocalDatabase& database) -> Feed::Part {
    const auto now = database.changed_record(seen);
    return {now ? encode(form, *now).body : "", now.has_value()};
  };
  return {encode(call.request, nullptr), std::make_shared<Feed>(Feed{next, seen.uid})};
}

Reply yield(Call& call) {
  call.yield();
  return {encode(call.request, nullptr)};
}

}  // namespace

void add_verbs(std::vector<Route>& routes) {
  using enum Audience;
  using enum Lane;
  routes.insert(
      routes.end(),
      {
          verb("apply", &Client::apply, Submitters, Write, "Create or update the objects in some files, all or none"),
          verb("delete", &Client::remove, Submitters, Write, "Delete objects, all or none"),
          verb("submit", &Client::submit, Submitters, Write, "Submit a command"),
          verb("control", &Client::control, Submitters, Write,
               "Cancel, hold or release workloads, or set their priority"),
          verb("control-nodes", &Client::control_nodes, Admins, Write, "Cordon, drain or uncordon nodes"),
          verb("report", &Client::report, Launchers, Write, "Say that a workload has started or ended"),
          verb("answer", &Client::answer, Launchers, Write, "Answer an admission check"),
          verb("cycle", &Client::cycle, Launchers, Write, "Run a cycle now"),
          verb("prune", &Client::prune, Admins, Write, "Erase a batch of what finished before a time"),
          verb("create-token", &Client::create_token, Admins, Write, "Make a token; only this answer has its secret"),
          verb("revoke-token", &Client::revoke_token, Admins, Write, "Revoke a token, by its id"),
          verb("grant", &Client::grant, Admins, Write, "Give a role to a user, a @group or *"),
          verb("revoke-grant", &Client::revoke_grant, Admins, Write, "Remove a grant"),
          verb("tokens", &Client::tokens, Admins, File, "List the tokens"),
          verb("grants", &Client::grants, Admins, File, "List the grants"),
          verb("whoami", &Client::whoami, AnyRole, File, "Say whom the server takes the caller for"),
          verb("get", &Client::get, AnyRole, File, "An object or a List, as JSON text"),
          verb("describe", &Client::describe, AnyRole, File, "An object with what is derived from it, as JSON text"),
          verb("export", &Client::export_all, NoSubmitter, File, "Everything, as JSON text"),
          verb("workloads", &Client::workloads, AnyRole, File, "A record of each workload"),
          verb("pods", &Client::pods, AnyRole, File,
               "The pods of the workload with this uid; for an empty one, all that are live"),
          verb("events", &Client::events, AnyRole, File, "The latest events that match"),
          verb("usage", &Client::usage, AnyRole, File, "SiteStore-hours and GPU-hours"),
          verb("logs", &Client::logs, AnyRole, File, "The next part of a workload's output, for its owner or an admin"),
          verb("top", &Client::top, AnyRole, Engine, "What is used and free"),
          verb("why", &Client::why, AnyRole, Engine, "Why a workload is as it is"),
          {"POST", verb_path("await"), AnyRole, File, "Wait until a workload differs from this record", await_change,
           schema_for<WorkloadRecord>, schema_for<WorkloadRecord>},
          {"POST", verb_path("yield"), Admins, Engine, "Ask a background server to make way for another", yield},
      });
}

}  // namespace berth::api
