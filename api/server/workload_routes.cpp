// berth's own verbs, below the path of a workload.

#include "api/operations/naming.h"
#include "api/server/verbs.h"
#include "storage/records.h"

namespace berth::api {
namespace {

Name workload_in(const Call& call) { return {call.parameters.at("name"), call.parameters.at("namespace")}; }

std::string uid_in(const Call& call) {
  return storage::workload_record(call.core().sql(), existing_workload(call.core(), workload_in(call))).record.uid;
}

Reply stream_logs(Call& call) {
  const auto small = [&](std::string_view name) {
    const auto number = call.number(name);
    return number ? std::optional(static_cast<int>(std::min<std::int64_t>(*number, std::numeric_limits<int>::max())))
                  : std::nullopt;
  };
  LogQuery query{uid_in(call),  small("attempt"),    call.query("podSet"),
                 small("rank"), call.flag("prefix"), !call.flag("follow")};
  const std::string stream = call.query("stream");
  if (!contains(std::array{"", "stdout", "stderr"}, stream))
    throw Error(Error::Code::Invalid, "stream: must be stdout or stderr");
  // A refusal has to come before the answer begins.
  call.database.logs({.workload_uid = query.workload_uid, .attempt = 0});

  const auto next = [query, stream](LocalDatabase& database) mutable -> Feed::Part {
    LogBatch batch = database.logs(query);
    query.offsets = std::move(batch.offsets);
    return {cat(stream == "stderr" ? "" : batch.output, stream == "stdout" ? "" : batch.errors),
            !batch.more && (batch.finished || query.flush), batch.more};
  };
  return {text_response("", "text/plain; charset=utf-8"), std::make_shared<Feed>(Feed{next, query.workload_uid, true})};
}

template <class Message>
Reply tell(Call& call, void (Client::*method)(const Message&)) {
  auto message = decode<Message>(call.request);
  message.workload = workload_in(call);
  (call.database.*method)(message);
  return {encode(call.request, nullptr)};
}

}  // namespace

void add_workload_routes(std::vector<Route>& routes) {
  const std::string path = cat("/apis/", manifests::kueue_version, "/namespaces/{namespace}/workloads/{name}/");
  routes.insert(routes.end(),
                {
                    {"GET", path + "why", Audience::AnyRole, Lane::Engine, "Why it is as it is",
                     [](Call& call) -> Reply { return {encode({}, call.database.why(workload_in(call)))}; }, nullptr,
                     schema_for<Explanation>},
                    {"GET", path + "pods", Audience::AnyRole, Lane::File, "Every run of its pods",
                     [](Call& call) -> Reply { return {encode({}, call.database.pods(uid_in(call)))}; }, nullptr,
                     schema_for<std::vector<PodRecord>>},
                    {"GET",
                     path + "log",
                     Audience::AnyRole,
                     Lane::File,
                     "Its output, for its owner or an admin",
                     stream_logs,
                     nullptr,
                     nullptr,
                     {"follow", "stream", "prefix", "attempt", "podSet", "rank"}},
                    {"POST", path + "report", Audience::Launchers, Lane::Write, "Say that it has started or ended",
                     [](Call& call) { return tell(call, &Client::report); }, schema_for<Report>, schema_for<void>},
                    {"POST", path + "check", Audience::Launchers, Lane::Write, "Answer one of its admission checks",
                     [](Call& call) { return tell(call, &Client::answer); }, schema_for<CheckAnswer>, schema_for<void>},
                });
}

}  // namespace berth::api
