#pragma once

// Bodies are JSON, or MessagePack, which can also carry files and logs in any encoding. An answer has the request's
// form.

#include <berth/error.h>

#include <nlohmann/json.hpp>

#include "base/public_json.h"
#include "http/message.h"

namespace berth::api {

inline constexpr const char* packed_type = "application/msgpack";

http::Response text_response(std::string text, const std::string& type);
http::Response encode(const http::Request& request, const nlohmann::json& value);

/// An empty body is an empty map. Throws Error.
nlohmann::json parse_body(const http::Request& request);

/// Throws Error, naming the field, for an unknown key or a value of the wrong type.
void check_shape(const nlohmann::json& value, const nlohmann::json& schema, const std::string& path = "");

/// A Status object, as Kubernetes has them.
nlohmann::json status_document(unsigned status, const std::string& message);
http::Response refusal(unsigned status, const std::string& message);
http::Response refusal(const Error& error);

/// The inverse.
Error error_in(const http::Response& response);

/// Asks a server to exit, so that another can take its place, which only a background server does. Returns false if
/// it refuses, and true also if there is none.
bool ask_to_yield(const std::string& address);

}  // namespace berth::api
