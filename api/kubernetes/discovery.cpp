#include "api/kubernetes/discovery.h"

#include <berth/client.h>

#include "api/kubernetes/resources.h"
#include "base/vocabulary.h"

namespace berth::api::kubernetes {
namespace {

namespace schema = manifests::schema;

constexpr std::string_view review_version = "authentication.k8s.io/v1";

std::string_view group_of(std::string_view version) {
  return version == "v1" ? "" : version.substr(0, version.find('/'));
}
std::string_view bare_version(std::string_view version) { return version.substr(version.find('/') + 1); }

Json schema_of_members(const schema::Type& type);

Json schema_of_shape(schema::Shape shape) {
  using Base = schema::Shape::Base;
  if (std::exchange(shape.is_list, false)) return {{"type", "array"}, {"items", schema_of_shape(shape)}};
  switch (shape.base) {
    case Base::Text: return {{"type", "string"}};
    case Base::Number: return {{"type", "integer"}};
    case Base::Flag: return {{"type", "boolean"}};
    case Base::Amount: return {{"type", "string"}, {"x-kubernetes-int-or-string", true}};
    case Base::TextMap: return {{"type", "object"}, {"additionalProperties", schema_of_shape(schema::text)}};
    case Base::AmountMap: return {{"type", "object"}, {"additionalProperties", schema_of_shape(schema::amount)}};
    default: return schema_of_members(shape.type);
  }
}

Json schema_of_members(const schema::Type& type) {
  Json whole{{"type", "object"}};
  if (type.name.empty()) return whole;
  whole["title"] = type.name;
  for (const auto& [name, shape, note, handling] : type) {
    Json& member = whole["properties"][name] = schema_of_shape(shape);
    member["x-berth-handling"] = name_of(handling);
    member["description"] =
        handling == schema::Handling::Acted ? std::string(note)
        : handling == schema::Handling::Harmless
            ? "It has no effect."
            : formatted("berth does not act on it, and warns of that{}{}.", note.empty() ? "" : "; ", note);
  }
  return whole;
}

Json kind_of(const Resource& resource) {
  return {{"group", group_of(resource.version)}, {"version", bare_version(resource.version)}, {"kind", resource.kind}};
}

Json schema_of_resource(const Resource& resource) {
  const bool has_spec = resource.fields.name.ends_with("Spec");
  Json whole = schema_of_members(has_spec ? schema::Type() : resource.fields);
  Json& members = whole["properties"];
  members["apiVersion"] = {{"type", "string"}, {"description", resource.version}};
  members["kind"] = {{"type", "string"}, {"description", resource.kind}};
  (members["metadata"] = schema_of_members(schema::object_meta))["description"] = "Its name and labels.";
  if (has_spec) {
    (members["spec"] = schema_of_members(resource.fields))["description"] = "What is asked for.";
    members["status"] = {{"type", "object"}, {"description", "What has become of it."}};
  }
  whole["description"] = resource.description;
  whole["x-kubernetes-group-version-kind"] = Json::array({kind_of(resource)});
  return whole;
}

void add_schema(const Resource& resource, Json& document) {
  document["openapi"] = "3.0.0";
  document["info"] = {{"title", "berth"}, {"version", version()}};
  document["components"]["schemas"][resource.kind] = schema_of_resource(resource);
  // By this parameter kubectl learns that the server checks the fields.
  const Json operation{
      {"x-kubernetes-group-version-kind", kind_of(resource)},
      {"parameters", Json::array({{{"name", "fieldValidation"}, {"in", "query"}, {"schema", {{"type", "string"}}}}})},
      {"responses", {{"200", {{"description", "Done"}}}}}};
  document["paths"][resource.path() + "/{name}"] = {{"get", operation}, {"patch", operation}};
}

Json entry_of(const Resource& resource) {
  Json entry{{"name", resource.plural()},
             {"singularName", lowercase(resource.kind)},
             {"kind", resource.kind},
             {"namespaced", resource.is_namespaced},
             {"shortNames", resource.short_names},
             {"verbs", {"get", "list", "watch"}}};
  for (const char* verb : {"create", "delete", "patch", "update"}) {
    if (resource.form != Resource::Form::Event) entry["verbs"].push_back(verb);
  }
  if (resource.form == Resource::Form::Job || resource.kind == "Pod") entry["categories"] = {"all"};
  return entry;
}

void add_entry(std::string_view version, Json entry, ByName<Json>& documents) {
  Json& list = documents[cat(version == "v1" ? "/api/" : "/apis/", version)];
  if (list.is_null() && version != "v1") {
    const Json named{{"groupVersion", version}, {"version", bare_version(version)}};
    Json& group = documents[cat("/apis/", group_of(version))];
    if (group.is_null())
      group = {{"apiVersion", "v1"}, {"kind", "APIGroup"}, {"name", group_of(version)}, {"preferredVersion", named}};
    group["versions"].push_back(named);
  }
  list.update({{"apiVersion", "v1"}, {"kind", "APIResourceList"}, {"groupVersion", version}});
  list["resources"].push_back(std::move(entry));
}

ByName<Json> discovery_documents() {
  ByName<Json> documents{
      // That of the kubectl which it is tested with.
      {"/version", {{"major", "1"}, {"minor", "34"}, {"gitVersion", cat("v1.34.0+berth-", version())}}},
      {"/api", {{"kind", "APIVersions"}, {"versions", {"v1"}}}},
      {"/apis", {{"apiVersion", "v1"}, {"kind", "APIGroupList"}}}};
  for (const Resource& resource : resources()) {
    add_entry(resource.version, entry_of(resource), documents);
    documents["/openapi/v3"]["paths"][resource.root().substr(1)]["serverRelativeURL"] = "/openapi/v3" + resource.root();
  }
  add_entry("v1",
            {{"name", "pods/log"}, {"singularName", ""}, {"kind", "Pod"}, {"namespaced", true}, {"verbs", {"get"}}},
            documents);
  add_entry(review_version,
            {{"name", "selfsubjectreviews"},
             {"singularName", "selfsubjectreview"},
             {"kind", "SelfSubjectReview"},
             {"namespaced", false},
             {"verbs", {"create"}}},
            documents);
  for (const auto& [path, document] : documents) {
    if (document.value("kind", "") == "APIGroup") documents["/apis"]["groups"].push_back(document);
  }
  return documents;
}

}  // namespace

Json discovery_document(const std::string& path) {
  static const ByName<Json> documents = discovery_documents();
  if (const Json* known = lookup(documents, path)) return *known;
  Json schemas;
  for (const Resource& resource : resources()) {
    if (path == "/openapi/v3" + resource.root()) add_schema(resource, schemas);
  }
  if (schemas.is_null())
    throw Error(Error::Code::NotFound, formatted("there is no route GET {}; see /openapi.json", path));
  return schemas;
}

Json self_review(const Access& access) {
  Json user{{"username", access.user}, {"groups", {cat("berth:", name_of(access.role))}}};
  if (access.role == Role::Submitter) user["extra"]["namespaces"] = access.namespaces;
  return {{"apiVersion", review_version}, {"kind", "SelfSubjectReview"}, {"status", {{"userInfo", user}}}};
}

}  // namespace berth::api::kubernetes
