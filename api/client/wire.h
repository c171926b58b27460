#pragma once

// Bodies are JSON, or MessagePack, which can also carry files and logs in any encoding. An answer has the request's
// form.

#include <berth/error.h>

#include "base/json.h"
#include "base/public_json.h"
#include "base/text.h"
#include "http/message.h"

namespace berth::api {

inline constexpr const char* packed_type = "application/msgpack";

bool is_packed(const http::Request& request);
http::Response text_response(std::string text, const std::string& type);
http::Response encode(const http::Request& request, const Json& value);

/// An empty body is an empty map. Throws Error.
Json parse_body(const http::Request& request);

/// Throws Error, naming the field, for an unknown key or a value of the wrong type.
void check_shape(const Json& value, const Json& schema, const std::string& path = "");

/// A Status object, as Kubernetes has them.
Json status_document(unsigned status, const std::string& message);
http::Response refusal(unsigned status, const std::string& message);
http::Response refusal(const Error& error);

/// The inverse.
Error error_in(const http::Response& response);

inline std::string verb_path(std::string_view verb) { return cat("/apis/berth/v1/", verb); }

/// The token may be empty.
http::Request verb_request(const std::string& verb, const Json& argument, const std::string& token);

}  // namespace berth::api
