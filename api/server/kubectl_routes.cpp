#include "api/server/kubectl_routes.h"

#include "api/kubernetes/changes.h"
#include "api/kubernetes/discovery.h"
#include "api/kubernetes/patches.h"
#include "api/kubernetes/protobuf.h"
#include "api/kubernetes/task_output.h"
#include "api/kubernetes/watch.h"
#include "api/operations/collection.h"
#include "api/server/decode.h"
#include "api/server/spool.h"

namespace berth::api::kubectl {

using kubernetes::ItemWriter;
using kubernetes::Selection;
using kubernetes::Target;
using kubernetes::View;

namespace {

bool asks_for_table(const http::Request& request) {
  return http::field(request.headers, "accept").find("as=Table") != std::string::npos;
}

ItemWriter::Form form_for(const Call& call) {
  if (!asks_for_table(call.request)) return ItemWriter::Form::Objects;
  return call.query("includeObject") == "Object" ? ItemWriter::Form::TableWithObjects : ItemWriter::Form::Table;
}

Selection selection_in(const Call& call, const Resource& resource) {
  return {.resource = &resource,
          .space = http::field(call.parameters, "namespace"),
          .selectors = {call.query("labelSelector"), call.query("fieldSelector")}};
}

Target target_in(const Call& call, const Resource& resource) {
  return {.selection = selection_in(call, resource),
          .name = http::field(call.parameters, "name"),
          .is_dry_run = call.is_dry_run()};
}

Json object_in(const Call& call) {
  return http::field(call.request.headers, "content-type") == kubernetes::protobuf_type
             ? kubernetes::from_protobuf(call.request.body)
             : only_document(call.request);
}

Reply reply_with(const kubernetes::Written& written, unsigned status = 200) {
  constexpr std::size_t most_header_bytes = 32 << 10;
  Reply reply{encode({}, written.object)};
  reply.response.status = status;
  std::string header;
  for (std::string warning : written.warnings) {
    std::ranges::replace_if(
        warning, [](unsigned char byte) { return byte < ' ' || byte == 0x7f; }, ' ');
    if (header.size() < most_header_bytes)
      header += cat(header.empty() ? "" : ", ", "299 - ", json_text(shortened(warning, 1000)));
  }
  if (!header.empty()) reply.response.headers["warning"] = header;
  return reply;
}

/// A list's resourceVersion is REVISION-COMMIT, since not all that a commit changes has an event.
Reply watch(const Call& call, const Selection& selection) {
  if (call.flag("sendInitialEvents"))
    throw Error(Error::Code::Invalid, "sendInitialEvents: list first, and watch from there");
  const auto parts = split(call.query("resourceVersion"), '-');
  const auto revision = parse_integer(parts.front());
  if (!revision && !parts.front().empty()) throw Error(Error::Code::Invalid, "resourceVersion: no list gave that");
  call.caller.check_namespace(selection.space);
  kubernetes::Watch watch(call.store, selection, form_for(call), revision > 0 ? revision : std::nullopt);
  auto feed = std::make_shared<Feed>(Feed{.polls = watch.polls(), .ends_at = call.end_of_watch()});
  feed->known_commit = parts.size() > 1 ? parse_integer(parts.back()).value_or(0) : call.commit;
  feed->next = [watch = std::move(watch), changed = &feed->changed_uids](SiteStore& store,
                                                                         const Caller& caller) mutable -> Feed::Part {
    if (auto news = *changed ? watch.next(store, caller, **changed) : std::nullopt)
      return {.text = std::move(news->lines), .has_more = news->has_more};
    return {.text = watch_event("ERROR",
                                status_document(410, "the changes after this resourceVersion are gone; list again")),
            .is_last = true};
  };
  return {.response = text_response("", "application/json"), .feed = std::move(feed)};
}

Reply stream_output(Call& call) {
  for (const char* name : {"timestamps", "sinceSeconds", "sinceTime"}) {
    if (!call.query(name).empty() && call.query(name) != "false")
      throw Error(Error::Code::Invalid, formatted("{}: berth does not note when each line was written", name));
  }
  kubernetes::TaskOutput output(call.store, call.caller,
                                selection_in(call, *find_by(kubernetes::resources(), &Resource::kind, "Pod")),
                                call.parameters.at("name"),
                                {.follows = call.flag("follow"),
                                 .is_previous = call.flag("previous"),
                                 .last_lines = call.number("tailLines"),
                                 .most_bytes = call.number("limitBytes").value_or(unlimited)});
  const auto next = [output](SiteStore& store, const Caller& caller) mutable -> Feed::Part {
    LogBatch batch = output.next(store, caller);
    return {.text = std::move(batch.output), .is_last = batch.finished, .has_more = batch.more};
  };
  return {.response = text_response("", "text/plain; charset=utf-8"),
          .feed = std::make_shared<Feed>(Feed{.next = next, .workload_uid = output.workload_uid(), .polls = true})};
}

}  // namespace

bool is_asking(const http::Request& request) {
  return http::field(request.headers, "user-agent").starts_with("kubectl") || asks_for_table(request) ||
         request.query.contains("fieldValidation");
}

Reply list_or_watch(Call& call, const Resource& resource) {
  const Selection selection = selection_in(call, resource);
  if (call.flag("watch")) return watch(call, selection);
  // Pages are read at different times. All have the first one's version, so a watch from there misses nothing.
  const std::string given = call.query("continue");
  const std::string version = given.empty() ? formatted("{}-{}", Collection::revisions(call.store).second, call.commit)
                                            : given.substr(0, given.find('.'));
  std::string cursor = given.substr(given.find('.') + 1);
  ItemWriter writer(form_for(call));
  Spool spool;
  const auto add = [&](const std::string& /*uid*/, const std::vector<kubernetes::Item>& items) {
    for (const kubernetes::Item& item : items) spool.add(writer.text_of(item));
  };
  const auto limit = call.number("limit");
  Json head{{"apiVersion", resource.version},
            {"kind", cat(resource.kind, "List")},
            {"metadata", {{"resourceVersion", valid_text(version)}}}};
  if (View(call.store, call.caller, selection).page(cursor, limit > 0 ? *limit : unlimited, add))
    head["metadata"]["continue"] = valid_text(formatted("{}.{}", version, cursor));
  spool.add(ItemWriter::closing);
  return spool.reply("application/json", writer.opening(head));
}

Reply read(Call& call, const Resource& resource) {
  const Selection selection = selection_in(call, resource);
  return {text_response(
      ItemWriter::alone(View(call.store, call.caller, selection).one(call.parameters.at("name")), form_for(call)),
      "application/json")};
}

Reply create(Call& call, const Resource& resource) {
  const Target target = target_in(call, resource);
  call.caller.check_namespace(target.selection.space);
  Json object = object_in(call);
  const auto conflict = kubernetes::name_in_use(call.store, target, object);
  if (!conflict) return reply_with(kubernetes::create(call.store, call.caller, target, std::move(object)), 201);
  Json status = status_document(409, *conflict);
  status["reason"] = "AlreadyExists";
  return reply_with({.object = status}, 409);
}

Reply replace(Call& call, const Resource& resource) {
  return reply_with(kubernetes::replace(call.store, call.caller, target_in(call, resource),
                                        [&](Json& object) { object = object_in(call); }));
}

Reply patch(Call& call, const Resource& resource) {
  const std::string type = http::field(call.request.headers, "content-type");
  const Json given = parse_body(call.request);
  return reply_with(kubernetes::replace(call.store, call.caller, target_in(call, resource), [&](Json& object) {
    // The list of v1beta1 is stored as a strategy.
    if (resource.is_old_version() && value_at(given, "/spec").contains("admissionChecks") && object.contains("spec"))
      object["spec"].erase("admissionChecksStrategy");
    kubernetes::apply_patch(object, given, type);
  }));
}

Reply erase(Call& call, const Resource& resource) {
  const Json options = call.request.body.empty() ? Json::object() : object_in(call);
  Target target = target_in(call, resource);
  target.is_dry_run = !value_at(options, "/dryRun").empty();
  return reply_with(kubernetes::erase(call.store, call.caller, target, options));
}

void add_routes(std::vector<Route>& routes) {
  const auto discover = [](Call& call) -> Reply {
    return {encode({}, kubernetes::discovery_document("/" + join(call.request.path, "/")))};
  };
  for (const char* path : {"/version", "/api", "/api/v1", "/apis", "/apis/{group}", "/apis/{group}/{version}",
                           "/openapi/v3", "/openapi/v3/api/v1", "/openapi/v3/apis/{group}/{version}"})
    routes.push_back({"GET", path, Audience::AnyRole, Lane::File, "What kubectl has to know of the kinds", discover});
  // kubectl checks a List against this itself, and leaves to the server what it does not find there.
  routes.push_back({"GET", "/openapi/v2", Audience::AnyRole, Lane::File, "An empty document, in protobuf",
                    [](Call& /*call*/) -> Reply { return {text_response("", "application/octet-stream")}; }});
  routes.push_back({"GET",
                    "/api/v1/namespaces/{namespace}/pods/{name}/log",
                    Audience::AnyRole,
                    Lane::File,
                    "The output of one task, for its owner or an admin",
                    stream_output,
                    nullptr,
                    nullptr,
                    {"follow", "previous", "tailLines", "limitBytes"}});
  routes.push_back(
      {"POST", "/apis/authentication.k8s.io/v1/selfsubjectreviews", Audience::AnyRole, Lane::File, "Who is asking",
       [](Call& call) { return reply_with({.object = kubernetes::self_review(call.caller.access)}, 201); }});
}

}  // namespace berth::api::kubectl
