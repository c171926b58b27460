// Client's calls, as POST /apis/berth/v1/VERB with the argument as the body.

#include "api/operations/apply.h"
#include "api/operations/lists.h"
#include "api/operations/step_ends.h"
#include "api/server/decode.h"
#include "api/server/spool.h"
#include "base/step_frames.h"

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
void look_up_user(const http::Request& request, Caller& caller) {
  if constexpr (std::is_same_v<Argument, NewToken>) {
    look_up_names(decode<NewToken>(request).access, caller.known_names);
  } else {
    look_up_names(decode<Access>(request), caller.known_names);
  }
}

void read_ahead(const http::Request& request, Caller& caller) {
  // The manifests point into their files, to say where a fault is.
  struct Parsed {
    explicit Parsed(Apply given) : request(std::move(given)) {}
    Apply request;
    manifests::Manifests all = manifests_of(request);
  };
  const auto parsed = std::make_shared<Parsed>(decode<Apply>(request));
  caller.read_ahead = {parsed, &parsed->all};
}

template <class Result, class... Argument>
Route verb(std::string_view name, Result (*method)(SiteStore&, const Caller&, const Argument&...), Audience audience,
           Lane lane, std::string summary) {
  const auto handle = [method](Call& call) -> Reply {
    if constexpr (std::is_void_v<Result>) {
      method(call.store, call.caller, argument_of<Argument>(call)...);
      return {encode(call.request, nullptr)};
    } else {
      return {encode(call.request, to_tree(method(call.store, call.caller, argument_of<Argument>(call)...)))};
    }
  };
  Route route{"POST", verb_path(name), audience, lane, std::move(summary), handle, nullptr, schema_of<Result>};
  ((route.request_schema = schema_of<Argument>), ...);
  if constexpr ((names_a_user<Argument> || ...)) route.prepare = look_up_user<Argument...>;
  if constexpr ((std::is_same_v<Argument, Apply> || ...)) {
    route.prepare = read_ahead;
    route.prepare_from_bytes = 16384;
  }
  return route;
}

template <class Argument, class Record>
Reply long_list(Call& call, void (*list)(SiteStore&, const Caller&, const Argument&, const Sink<Record>&)) {
  LongAnswer answer(call.request);
  list(call.store, call.caller, decode<Argument>(call.request),
       [&](Record record) { answer.add_item(to_tree(record)); });
  return answer.as_list();
}

Reply long_text(Call& call, const std::function<void(const Sink<std::string_view>&)>& write) {
  LongAnswer answer(call.request);
  write([&](std::string_view piece) { answer.add_text(piece); });
  return answer.as_text();
}

/// They answer as their verbs do, but never hold all of it in memory.
void let_lists_stream(std::vector<Route>& routes) {
  const auto handler_of = [&](std::string_view name) -> auto& {
    return find_by(routes, &Route::path, verb_path(name))->handle;
  };
  handler_of("workloads") = [](Call& call) { return long_list(call, list_workloads); };
  handler_of("jobs") = [](Call& call) { return long_list(call, list_jobs); };
  handler_of("events") = [](Call& call) { return long_list(call, list_events); };
  handler_of("pods") = [](Call& call) { return long_list(call, list_pods); };
  handler_of("get") = [](Call& call) {
    return long_text(
        call, [&](const auto& take) { write_objects(call.store, call.caller, decode<Query>(call.request), take); });
  };
  handler_of("export") = [](Call& call) {
    return long_text(call, [&](const auto& take) { write_everything(call.store, call.caller, take); });
  };
}

Reply await_change(Call& call) {
  const auto seen = decode<WorkloadRecord>(call.request);
  if (const auto now = verbs::changed_record(call.store, call.caller, seen))
    return {encode(call.request, to_tree(*now))};
  const auto next = [seen, form = http::Request{.headers = call.request.headers}](SiteStore& store,
                                                                                  const Caller& caller) -> Feed::Part {
    const auto now = verbs::changed_record(store, caller, seen);
    return {.text = now ? encode(form, to_tree(*now)).body : "", .is_last = now.has_value()};
  };
  return {.response = encode(call.request, nullptr),
          .feed = std::make_shared<Feed>(Feed{.next = next, .workload_uid = seen.uid})};
}

Reply join_step(Call& call) {
  if (http::field(call.request.headers, "upgrade") != step_protocol)
    throw Error(Error::Code::Invalid, formatted("this needs the header Upgrade: {}", step_protocol));
  const auto step = decode<StepId>(call.request);
  check_may_attach(call.store, call.caller, step);
  return {.step = step};
}

Reply cycle_now(Call& call) {
  return {encode(call.request, to_tree(call.scheduler.cycle(decode<Cycle>(call.request))))};
}

Reply yield(Call& call) {
  call.hooks.yield();
  return {encode(call.request, nullptr)};
}

}  // namespace

void add_verbs(std::vector<Route>& routes) {
  using enum Audience;
  using enum Lane;
#define BERTH_VERB(method, route, audience, lane, summary, Result, ...) \
  routes.push_back(verb(route, verbs::method, audience, lane, summary));
#include <berth/verbs.def>
  let_lists_stream(routes);
  routes.insert(routes.end(), {
                                  {.method = "POST",
                                   .path = verb_path("cycle"),
                                   .audience = Launchers,
                                   .lane = Write,
                                   .summary = "Run a cycle now",
                                   .handle = cycle_now,
                                   .request_schema = schema_of<Cycle>,
                                   .response_schema = schema_of<CycleReport>},
                                  {.method = "POST",
                                   .path = verb_path("await"),
                                   .audience = AnyRole,
                                   .lane = File,
                                   .summary = "Wait until a workload differs from this record",
                                   .handle = await_change,
                                   .request_schema = schema_of<WorkloadRecord>,
                                   .response_schema = schema_of<WorkloadRecord>},
                                  {.method = "POST",
                                   .path = verb_path("attach-step"),
                                   .audience = Submitters,
                                   .lane = Engine,
                                   .summary = "Turn this connection into the streams of a step",
                                   .handle = join_step,
                                   .request_schema = schema_of<StepId>,
                                   .acts_on_server = true},
                                  {.method = "POST",
                                   .path = verb_path("yield"),
                                   .audience = Admins,
                                   .lane = Engine,
                                   .summary = "Ask a background server to make way for another",
                                   .handle = yield,
                                   .acts_on_server = true},
                              });
}

}  // namespace berth::api
