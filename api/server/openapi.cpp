#include "api/server/routes.h"
#include "base/vocabulary.h"

namespace berth::api {
namespace {

Json content_of(Json (*schema)()) {
  if (!schema) return {{"*/*", Json::object()}};
  return {{"application/json", {{"schema", schema()}}}};
}

Json operation_of(const Route& route) {
  Json operation{{"summary", route.summary}, {"parameters", Json::array()}};
  const auto add_parameter = [&](const std::string& name, std::string_view place) {
    operation["parameters"].push_back(
        {{"name", name}, {"in", place}, {"required", place == "path"}, {"schema", {{"type", "string"}}}});
  };
  for (const std::string& step : split(route.path, '/')) {
    if (step.starts_with('{')) add_parameter(step.substr(1, step.size() - 2), "path");
  }
  for (const std::string& name : route.query) add_parameter(name, "query");
  if (route.request_schema) operation["requestBody"]["content"] = content_of(route.request_schema);
  operation["responses"] = {{"2XX", {{"description", "Done"}, {"content", content_of(route.response_schema)}}},
                            {"default", {{"$ref", "#/components/responses/Refusal"}}}};
  if (route.audience == Audience::Anybody) operation["security"] = Json::array();
  for (const Role role : roles_in(route.audience)) operation["x-roles"].push_back(name_of(role));
  return operation;
}

}  // namespace

Json openapi_document() {
  Json document = Json::parse(R"({
    "openapi": "3.1.0",
    "info": {"title": "berth", "description": "x-roles lists who may make each request."},
    "security": [{"token": []}],
    "components": {
      "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
      "responses": {"Refusal": {"description": "Nothing has changed", "content": {"application/json": {"schema": {
        "type": "object",
        "properties": {"code": {"type": "integer"}, "reason": {"type": "string"}, "message": {"type": "string"}}}}}}}}})");
  document["info"]["version"] = version();
  for (const Route& route : all_routes()) {
    if (route.is_documented) document["paths"][route.path][lowercase(route.method)] = operation_of(route);
  }
  return document;
}

}  // namespace berth::api
