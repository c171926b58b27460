#pragma once

// From a request's body to a verb's argument. The schema is checked first, so that an error can name its field.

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
