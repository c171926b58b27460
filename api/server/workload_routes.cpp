// berth's own verbs, below the path of a workload.

#include "api/operations/naming.h"
#include "api/server/decode.h"
#include "base/log_turns.h"

namespace berth::api {
namespace {

Name workload_in(const Call& call) {
  return {.name = call.parameters.at("name"), .space = call.parameters.at("namespace")};
}

std::string uid_in(const Call& call) { return uid_of(call.store, call.caller, workload_in(call)); }

Reply stream_logs(Call& call) {
  LogQuery query{.workload_uid = uid_in(call),
                 .attempt = call.small_number("attempt"),
                 .pod_set = call.query("podSet"),
                 .rank = call.small_number("rank"),
                 .with_prefix = call.flag("prefix"),
                 .flush = !call.flag("follow"),
                 .tail = call.small_number("tail"),
                 .failed = call.flag("failed")};
  const std::string stream = call.query("stream");
  if (!contains(std::array{"", "stdout", "stderr"}, stream))
    throw Error(Error::Code::Invalid, "stream: must be stdout or stderr");
  // A refusal has to come before the answer begins.
  verbs::logs(call.store, call.caller, {.workload_uid = query.workload_uid, .attempt = 0});

  const auto next = [query, stream](SiteStore& store, const Caller& caller) mutable -> Feed::Part {
    LogBatch batch = verbs::logs(store, caller, query);
    query.offsets = std::move(batch.offsets);
    std::string text;
    for_each_turn(batch, [&](std::string_view piece, bool is_error) {
      text += stream == (is_error ? "stdout" : "stderr") ? "" : piece;
    });
    return {.text = std::move(text), .is_last = !batch.more && (batch.finished || query.flush), .has_more = batch.more};
  };
  return {.response = text_response("", "text/plain; charset=utf-8"),
          .feed = std::make_shared<Feed>(Feed{.next = next, .workload_uid = query.workload_uid, .polls = true})};
}

template <class Message>
Reply tell(Call& call, void (*verb)(SiteStore&, const Caller&, const Message&)) {
  auto message = decode<Message>(call.request);
  message.workload = workload_in(call);
  verb(call.store, call.caller, message);
  return {encode(call.request, nullptr)};
}

}  // namespace

void add_workload_routes(std::vector<Route>& routes) {
  const std::string path = formatted("/apis/{}/namespaces/{{namespace}}/workloads/{{name}}/", manifests::kueue_version);
  routes.insert(routes.end(),
                {
                    {"GET", path + "why", Audience::AnyRole, Lane::Engine, "Why it is as it is",
                     [](Call& call) -> Reply {
                       return {encode({}, to_tree(verbs::why(call.store, call.caller, workload_in(call))))};
                     },
                     nullptr, schema_of<Explanation>},
                    {"GET", path + "pods", Audience::AnyRole, Lane::File, "Every run of its pods",
                     [](Call& call) -> Reply {
                       return {encode({}, to_tree(verbs::pods(call.store, call.caller, uid_in(call))))};
                     },
                     nullptr, schema_of<std::vector<PodRecord>>},
                    {"GET",
                     path + "log",
                     Audience::AnyRole,
                     Lane::File,
                     "Its output, for its owner or an admin",
                     stream_logs,
                     nullptr,
                     nullptr,
                     {"follow", "stream", "prefix", "attempt", "podSet", "rank", "tail", "failed"}},
                    {"POST", path + "report", Audience::Launchers, Lane::Write, "Say that it has started or ended",
                     [](Call& call) { return tell(call, verbs::report); }, schema_of<Report>, schema_of<void>},
                    {"POST", path + "check", Audience::Launchers, Lane::Write, "Answer one of its admission checks",
                     [](Call& call) { return tell(call, verbs::answer); }, schema_of<CheckAnswer>, schema_of<void>},
                });
}

}  // namespace berth::api
