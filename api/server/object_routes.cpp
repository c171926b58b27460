// Objects under the paths that Kubernetes has for them. kubectl gets the answers of kubectl_routes.cpp.

#include "api/kubernetes/changes.h"
#include "api/operations/collection.h"
#include "api/operations/naming.h"
#include "api/server/decode.h"
#include "api/server/kubectl_routes.h"
#include "api/server/spool.h"
#include "manifests/manifest.h"

namespace berth::api {

using namespace engine;

namespace {

Json manifest_schema() { return {{"type", "object"}, {"description", "A manifest, as JSON or YAML"}}; }

ObjectKey key_in(Kind kind, const Call& call) {
  return key_of(kind,
                {.name = http::field(call.parameters, "name"), .space = http::field(call.parameters, "namespace")});
}

Reply put_object(Call& call, ObjectKey key, Json object, bool is_new) {
  const Json& kind = object["kind"];
  if (kind != name_of(key.kind) && (key.kind != Kind::Workload || (kind != "Job" && kind != "JobSet")))
    throw Error(Error::Code::Invalid, formatted("kind: this path is for a {}", name_of(key.kind)));
  kubernetes::agree_with_path(object, key.name);
  const Applied result = verbs::apply(call.store, call.caller,
                                      {.files = {{.name = "", .text = json_text(object)}},
                                       .space = key.name.space.empty() ? "default" : key.name.space,
                                       .dry_run = call.is_dry_run(),
                                       .create_only = is_new,
                                       .idempotency_key = http::field(call.request.headers, "idempotency-key")});
  if (result.outlook) return {encode({}, to_tree(result))};
  if (result.changes.empty())
    throw Error(Error::Code::Invalid, "the object is a part of another, and is not stored by itself");
  key.name.name = result.changes.front().name;
  if (key.kind == Kind::Workload && !has_workload(call.store, key.name)) {
    return {
        refusal(410, formatted("{} was created under this idempotency key, and has been deleted since", key.text()))};
  }
  Reply reply{encode({}, Collection::one(call.store, call.caller, key))};
  reply.response.status = is_new ? 201 : 200;
  return reply;
}

Reply replace(Call& call, Kind kind, bool as_patch) {
  const ObjectKey key = key_in(kind, call);
  Json object = Collection::one(call.store, call.caller, key);
  const Json version = object["metadata"]["resourceVersion"];
  if (as_patch) {
    object.merge_patch(only_document(call.request));
  } else {
    object = only_document(call.request);
  }
  const Json::json_pointer place("/metadata/resourceVersion");
  if (object.contains(place) && object[place] != version) {
    throw Error(Error::Code::Conflict, formatted("{} has changed: it is at resourceVersion {}; read it again",
                                                 key.text(), version.get<std::string>()));
  }
  return put_object(call, key, std::move(object), false);
}

Reply erase(Call& call, Kind kind) {
  // Kubernetes' clients put these in the body. Passing over one would delete what was not meant to go.
  const Json options = call.request.body.empty() ? Json::object() : only_document(call.request);
  for (const char* key : {"dryRun", "preconditions"}) {
    if (!options.value(key, Json()).empty())
      throw Error(Error::Code::Invalid, formatted("{}: deleting does not take it", key));
  }
  const ObjectKey key = key_in(kind, call);
  if (kind == Kind::PriorityClass) Collection::one(call.store, call.caller, key);
  const Applied result = verbs::remove(
      call.store, call.caller, {.space = key.name.space, .kind = std::string(name_of(kind)), .names = {key.name.name}});
  return {encode(
      {}, {{"apiVersion", "v1"}, {"kind", "Status"}, {"status", "Success"}, {"message", result.changes.at(0).action}})};
}

Reply watch(const Call& call, const Collection& collection) {
  const auto [oldest, latest] = Collection::revisions(call.store);
  const std::int64_t from = call.number("resourceVersion").value_or(0);
  if (from != 0 && (from > latest || from < oldest)) {
    return {refusal(410, formatted("a watch cannot resume from revision {}; this site has {} to {}, so list again",
                                   from, oldest, latest))};
  }
  auto feed = std::make_shared<Feed>();
  Collection::Position position{.revision = from == 0 ? latest : from, .is_listing = from == 0};
  feed->next = [collection, position](SiteStore& store, const Caller& caller) mutable -> Feed::Part {
    if (auto news = collection.watch(store, caller, position))
      return {.text = std::move(news->lines), .has_more = news->has_more};
    return {.text = watch_event("ERROR", status_document(410, "the events after this revision are gone; list again")),
            .is_last = true};
  };
  feed->ends_at = call.end_of_watch();
  return {.response = text_response("", "application/json"), .feed = std::move(feed)};
}

Reply list_or_watch(Call& call, Kind kind) {
  const Collection collection(call.caller, {.kind = kind,
                                            .space = http::field(call.parameters, "namespace"),
                                            .label_selector = call.query("labelSelector"),
                                            .field_selector = call.query("fieldSelector")});
  if (call.flag("watch")) return watch(call, collection);
  Spool spool;
  collection.list(call.store, call.caller, call.query("continue"), call.number("limit").value_or(0),
                  [&](std::string_view text) { spool.add(text); });
  return spool.reply("application/json");
}

Reply read_one(Call& call, Kind kind) {
  return {encode({}, Collection::one(call.store, call.caller, key_in(kind, call)))};
}
Reply create_one(Call& call, Kind kind) {
  return put_object(call, key_in(kind, call), only_document(call.request), true);
}
Reply replace_one(Call& call, Kind kind) { return replace(call, kind, call.request.method == "PATCH"); }

void add_resource(const kubernetes::Resource& resource, std::vector<Route>& routes) {
  using Form = kubernetes::Resource::Form;
  const auto add = [&](const char* method, const std::string& path, std::string summary,
                       decltype(&kubectl::read) for_kubectl, decltype(&read_one) for_others,
                       std::vector<std::string> query = {}) {
    const std::string_view verb = method;
    const bool reads = verb == "GET";
    const bool has_plain_form =
        !resource.is_old_version() && (resource.form == Form::Stored || (resource.form == Form::Job && verb == "POST"));
    routes.push_back({.method = method,
                      .path = path,
                      .audience = reads ? Audience::AnyRole : resource.writers(),
                      .lane = reads ? Lane::File : Lane::Write,
                      .summary = std::move(summary),
                      .handle =
                          [=, &resource](Call& call) {
                            return has_plain_form && !kubectl::is_asking(call.request)
                                       ? for_others(call, resource.stored_kind())
                                       : for_kubectl(call, resource);
                          },
                      .request_schema = reads || verb == "DELETE" ? nullptr : manifest_schema,
                      .response_schema = manifest_schema,
                      .query = std::move(query),
                      .is_documented = !resource.is_old_version() && resource.form != Form::Skipped});
  };
  const std::string all = resource.path();
  const std::string one = all + "/{name}";
  for (const std::string& path : std::set{all, cat(resource.root(), '/', resource.plural())})
    add("GET", path, "List or watch " + resource.plural(), kubectl::list_or_watch, list_or_watch,
        {"labelSelector", "fieldSelector", "limit", "continue", "watch", "resourceVersion", "timeoutSeconds"});
  if (resource.form == Form::Event) return;
  const std::vector<std::string> of_writes{"dryRun", "fieldValidation"};
  add("GET", one, cat("Read a ", resource.kind), kubectl::read, read_one);
  add("POST", all, cat("Create a ", resource.kind), kubectl::create, create_one, of_writes);
  add("PUT", one, cat("Replace a ", resource.kind), kubectl::replace, replace_one, of_writes);
  add("PATCH", one, cat("Patch a ", resource.kind), kubectl::patch, replace_one, of_writes);
  add("DELETE", one, cat("Delete a ", resource.kind), kubectl::erase, erase);
}

}  // namespace

void add_object_routes(std::vector<Route>& routes) {
  for (const kubernetes::Resource& resource : kubernetes::resources()) add_resource(resource, routes);
  kubectl::add_routes(routes);
}

}  // namespace berth::api
