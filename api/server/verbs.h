#pragma once

#include "api/client/wire.h"
#include "api/server/routes.h"

namespace berth::api {

inline std::string verb_path(std::string_view verb) { return cat("/apis/berth/v1/", verb); }

template <class Value>
Json schema_for() {
  if constexpr (std::is_void_v<Value>) {
    return Json::object();
  } else {
    return schema_of(static_cast<const Value*>(nullptr));
  }
}

template <class Value>
Value decode(const http::Request& request) {
  static const Json schema = schema_for<Value>();
  const Json body = parse_body(request);
  check_shape(body, schema);
  return body.get<Value>();
}

}  // namespace berth::api
