// Objects under the paths that Kubernetes has for them.

#include "api/operations/collection.h"
#include "api/operations/naming.h"
#include "api/server/decode.h"
#include "manifests/manifest.h"

namespace berth::api {

using namespace engine;

namespace {

Json manifest_schema() { return {{"type", "object"}, {"description", "A manifest, as JSON or YAML"}}; }

ObjectKey key_in(Kind kind, const Call& call) {
  return key_of(kind,
                {.name = http::field(call.parameters, "name"), .space = http::field(call.parameters, "namespace")});
}

Json only_document(const Call& call) {
  Json documents = manifests::parse_documents("the body", call.request.body);
  std::erase(documents.get_ref<Json::array_t&>(), nullptr);
  if (documents.size() != 1 || !documents[0].is_object())
    throw Error(Error::Code::Invalid, "the body must be one object");
  return std::move(documents[0]);
}

/// Fills in what the path says, and refuses a body that says otherwise.
void agree_with_path(Json& object, const ObjectKey& key) {
  const Json& kind = object["kind"];
  const bool is_job = key.kind == Kind::Workload && (kind == "Job" || kind == "JobSet");
  if (kind != name_of(key.kind) && !is_job) {
    throw Error(Error::Code::Invalid, formatted("kind: this path is for a {}", name_of(key.kind)));
  }
  if (!object["metadata"].is_object()) throw Error(Error::Code::Invalid, "metadata: must be a map");
  for (const auto& [field, value] : {std::pair("name", key.name.name), std::pair("namespace", key.name.space)}) {
    if (value.empty() || object["metadata"].emplace(field, value).first.value() == value) continue;
    throw Error(Error::Code::Invalid, formatted("metadata.{}: the path has {}", field, value));
  }
}

Reply put_object(Call& call, ObjectKey key, Json object, bool is_new) {
  agree_with_path(object, key);
  const std::string dry_run = call.query("dryRun");
  if (!dry_run.empty() && dry_run != "All") throw Error(Error::Code::Invalid, "dryRun: must be All");
  const Applied result = verbs::apply(call.store, call.caller,
                                      {.files = {{.name = "", .text = json_text(object)}},
                                       .space = key.name.space.empty() ? "default" : key.name.space,
                                       .dry_run = !dry_run.empty(),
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
    object.merge_patch(only_document(call));
  } else {
    object = only_document(call);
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
  const Json options = call.request.body.empty() ? Json::object() : only_document(call);
  for (const char* key : {"dryRun", "preconditions"}) {
    if (!options.value(key, Json()).empty())
      throw Error(Error::Code::Invalid, formatted("{}: deleting does not take it", key));
  }
  const ObjectKey key = key_in(kind, call);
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
  if (const auto seconds = call.number("timeoutSeconds"))
    feed->ends_at = std::chrono::steady_clock::now() + Seconds(std::min<std::int64_t>(*seconds, 86400));
  return {.response = text_response("", "application/json"), .feed = std::move(feed)};
}

Reply list_or_watch(const Call& call, Kind kind) {
  const Collection collection(call.caller, {.kind = kind,
                                            .space = http::field(call.parameters, "namespace"),
                                            .label_selector = call.query("labelSelector"),
                                            .field_selector = call.query("fieldSelector")});
  if (call.flag("watch")) return watch(call, collection);
  return {
      text_response(collection.list(call.store, call.caller, call.query("continue"), call.number("limit").value_or(0)),
                    "application/json")};
}

Route creation(Kind kind, std::string path, std::string_view what) {
  return {.method = "POST",
          .path = std::move(path),
          .audience = kind == Kind::Workload ? Audience::Submitters : Audience::Admins,
          .lane = Lane::Write,
          .summary = formatted("Create a {}", what),
          .handle = [kind](Call& call) { return put_object(call, key_in(kind, call), only_document(call), true); },
          .request_schema = manifest_schema,
          .response_schema = manifest_schema,
          .query = {"dryRun"}};
}

void add_kind(Kind kind, std::vector<Route>& routes) {
  const std::string_view name = name_of(kind);
  const std::string root = kind <= Kind::Pod ? "/api/v1/" : formatted("/apis/{}/", manifests::api_version_of(kind));
  const std::string plural =
      kind == Kind::Topology ? "topologies" : cat(lowercase(name), name.ends_with('s') ? "es" : "s");
  const std::string all = cat(root, is_namespaced(kind) ? "namespaces/{namespace}/" : "", plural);
  const std::string one = all + "/{name}";
  const Audience writers = kind == Kind::Workload ? Audience::Submitters : Audience::Admins;

  const auto list = [kind](Call& call) { return list_or_watch(call, kind); };
  for (const std::string& path : std::set{all, root + plural}) {
    routes.push_back({.method = "GET",
                      .path = path,
                      .audience = Audience::AnyRole,
                      .lane = Lane::File,
                      .summary = formatted("List or watch {}", plural),
                      .handle = list,
                      .request_schema = nullptr,
                      .response_schema = manifest_schema,
                      .query = {"labelSelector", "fieldSelector", "limit", "continue", "watch", "resourceVersion",
                                "timeoutSeconds"}});
  }
  routes.push_back(creation(kind, all, name));
  routes.push_back({.method = "GET",
                    .path = one,
                    .audience = Audience::AnyRole,
                    .lane = Lane::File,
                    .summary = formatted("Read a {}", name),
                    .handle = [kind](Call& call) -> Reply {
                      return {encode({}, Collection::one(call.store, call.caller, key_in(kind, call)))};
                    },
                    .request_schema = nullptr,
                    .response_schema = manifest_schema});
  for (const bool as_patch : {false, true}) {
    routes.push_back({.method = as_patch ? "PATCH" : "PUT",
                      .path = one,
                      .audience = writers,
                      .lane = Lane::Write,
                      .summary = cat(as_patch ? "Merge a patch into a " : "Replace a ", name),
                      .handle = [kind, as_patch](Call& call) { return replace(call, kind, as_patch); },
                      .request_schema = manifest_schema,
                      .response_schema = manifest_schema,
                      .query = {"dryRun"}});
  }
  routes.push_back({.method = "DELETE",
                    .path = one,
                    .audience = writers,
                    .lane = Lane::Write,
                    .summary = formatted("Delete a {}", name),
                    .handle = [kind](Call& call) { return erase(call, kind); },
                    .request_schema = nullptr,
                    .response_schema = manifest_schema});
}

}  // namespace

void add_object_routes(std::vector<Route>& routes) {
  for (const Kind kind : all_values<Kind>()) {
    if (kind != Kind::Configuration) add_kind(kind, routes);
  }
  routes.push_back(creation(Kind::Workload, "/apis/batch/v1/namespaces/{namespace}/jobs", "Workload from a Job"));
  routes.push_back(creation(Kind::Workload, "/apis/jobset.x-k8s.io/v1alpha2/namespaces/{namespace}/jobsets",
                            "Workload from a JobSet"));
}

}  // namespace berth::api
