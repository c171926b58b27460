#pragma once

// `kubectl create namespace`, `configmap`, `priorityclass` and `job` send protobuf, and never try JSON instead.

#include "base/json.h"

namespace berth::api::kubernetes {

inline constexpr std::string_view protobuf_type = "application/vnd.kubernetes.protobuf";

/// It knows only the fields that those commands set, and throws Error for any other that has a value.
Json from_protobuf(std::string_view body);

}  // namespace berth::api::kubernetes
