#pragma once

// From a request's body to a verb's argument. The schema is checked first, so that an error can name its field.

#include "api/client/wire.h"
#include "api/server/routes.h"
#include "manifests/documents.h"

namespace berth::api {

/// For a body that is one manifest, as JSON or YAML.
inline Json only_document(const http::Request& request) {
  Json documents = manifests::parse_documents("the body", request.body);
  std::erase(documents.get_ref<Json::array_t&>(), nullptr);
  if (documents.size() != 1 || !documents[0].is_object())
    throw Error(Error::Code::Invalid, "the body must be one object");
  return std::move(documents[0]);
}

template <class Value>
Value decode(const http::Request& request) {
  static const Json schema = schema_of<Value>();
  const Json body = parse_body(request);
  check_shape(body, schema);
  return from_tree<Value>(body);
}

}  // namespace berth::api
