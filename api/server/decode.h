#pragma once

#include "api/client/wire.h"
#include "api/server/routes.h"

namespace berth::api {

template <class Value>
Value decode(const http::Request& request) {
  static const Json schema = schema_of<Value>();
  const Json body = parse_body(request);
  check_shape(body, schema);
  return from_tree<Value>(body);
}

}  // namespace berth::api
