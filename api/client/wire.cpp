#include "api/client/wire.h"

#include "base/lookup.h"
#include "base/names.h"
#include "base/text.h"
#include "manifests/documents.h"

namespace berth::api {
namespace {

struct Status {
  unsigned number;
  std::string_view reason;
  Error::Code code;
};

/// The first for a code is the one that it is sent as.
constexpr std::array<Status, 15> statuses{{{400, "BadRequest", Error::Code::Invalid},
                                           {401, "Unauthorized", Error::Code::Unauthorized},
                                           {403, "Forbidden", Error::Code::Forbidden},
                                           {404, "NotFound", Error::Code::NotFound},
                                           {409, "Conflict", Error::Code::Conflict},
                                           {423, "Locked", Error::Code::Served},
                                           {500, "InternalError", Error::Code::Unavailable},
                                           {503, "ServiceUnavailable", Error::Code::Unreachable},
                                           {405, "MethodNotAllowed", Error::Code::Invalid},
                                           {408, "Timeout", Error::Code::Unreachable},
                                           {410, "Expired", Error::Code::Conflict},
                                           {413, "RequestEntityTooLarge", Error::Code::Invalid},
                                           {415, "UnsupportedMediaType", Error::Code::Invalid},
                                           {429, "TooManyRequests", Error::Code::Unreachable},
                                           {431, "BadRequest", Error::Code::Invalid}}};

/// Builds the tree, and stops before one that is too deep exhausts the stack.
class ShallowBuilder : public nlohmann::detail::json_sax_dom_parser<Json> {
 public:
  using json_sax_dom_parser::json_sax_dom_parser;

  bool start_object(std::size_t size) { return descend() && json_sax_dom_parser::start_object(size); }
  bool start_array(std::size_t size) { return descend() && json_sax_dom_parser::start_array(size); }
  bool end_object() { return ascend() && json_sax_dom_parser::end_object(); }
  bool end_array() { return ascend() && json_sax_dom_parser::end_array(); }

 private:
  bool descend() { return ++depth_ <= manifests::deepest_nesting; }
  bool ascend() { return depth_-- > 0; }

  std::size_t depth_ = 0;
};

}  // namespace

bool is_packed(const http::Request& request) { return http::field(request.headers, "content-type") == packed_type; }

http::Response text_response(std::string text, const std::string& type) {
  return {.status = 200, .headers = {{"content-type", type}}, .body = std::move(text)};
}

http::Response encode(const http::Request& request, const Json& value) {
  if (!is_packed(request)) return text_response(json_text(value) + "\n", "application/json");
  http::Response response = text_response("", packed_type);
  Json::to_msgpack(value, response.body);
  return response;
}

Json parse_body(const http::Request& request) {
  Json body = Json::object();
  ShallowBuilder builder(body);
  try {
    const auto format = is_packed(request) ? Json::input_format_t::msgpack : Json::input_format_t::json;
    if (request.body.empty() || Json::sax_parse(request.body, &builder, format)) return body;
  } catch (const Json::exception& error) {
    throw Error(Error::Code::Invalid, formatted("cannot read the request: {}", error.what()));
  }
  throw Error(Error::Code::Invalid,
              formatted("the request nests more than {} levels deep", manifests::deepest_nesting));
}

void check_shape(const Json& value, const Json& schema, const std::string& path) {
  const auto refuse = [&](const std::string& why) {
    throw Error(Error::Code::Invalid, formatted("{}: {}", path.empty() ? "the body" : path, why));
  };
  if (value.is_null() && schema["type"].is_array()) return;
  const std::string type = schema["type"].is_array() ? schema["type"][0] : schema["type"];
  const Json* properties = schema.contains("properties") ? &schema["properties"] : nullptr;
  const auto keys = [&] {
    std::vector<std::string> all;
    for (const auto& each : properties->items()) all.push_back(each.key());
    return all;
  };
  if (type == "integer" ? !value.is_number_integer() : type != value.type_name()) {
    refuse(
        formatted("must be a JSON {}{}", type, properties ? formatted(", with keys from {}", join(keys(), ", ")) : ""));
  }
  if (schema.contains("maximum") && (value > schema["maximum"] || value < schema["minimum"])) refuse("is out of range");
  if (type == "array") {
    for (const Json& item : value) check_shape(item, schema["items"], path);
  }
  if (type != "object") return;
  for (const auto& each : value.items()) {
    if (properties && !properties->contains(each.key()))
      refuse(formatted("has no key {}{}", each.key(), suggestion(shortened(each.key(), 64), keys())));
    check_shape(each.value(), properties ? (*properties)[each.key()] : schema["additionalProperties"],
                cat(path, path.empty() ? "" : ".", each.key()));
  }
}

Json status_document(unsigned status, const std::string& message) {
  return {{"apiVersion", "v1"},
          {"kind", "Status"},
          {"status", "Failure"},
          {"code", status},
          {"reason", find_by(statuses, &Status::number, status)->reason},
          {"message", message}};
}

http::Response refusal(unsigned status, const std::string& message) {
  http::Response response = encode({}, status_document(status, message));
  response.status = status;
  if (status == 401) response.headers["www-authenticate"] = "Bearer";
  return response;
}

http::Response refusal(const Error& error) {
  return refusal(find_by(statuses, &Status::code, error.code())->number, error.what());
}

Error error_in(const http::Response& response) {
  const Status* known = find_by(statuses, &Status::number, response.status);
  const Json body = Json::parse(response.body, nullptr, false);
  const bool says_why = body.contains("message") && body["message"].is_string();
  return {known ? known->code : Error::Code::Unavailable,
          says_why ? body["message"].get<std::string>() : formatted("the server answered {}", response.status)};
}

http::Request verb_request(const std::string& verb, const Json& argument, const std::string& token) {
  http::Request request{
      .method = "POST", .path = {"apis", "berth", "v1", verb}, .query = {}, .headers = {{"content-type", packed_type}}};
  if (!token.empty()) request.headers["authorization"] = "Bearer " + token;
  Json::to_msgpack(argument, request.body);
  return request;
}

}  // namespace berth::api
