#pragma once

// What kubectl asks before it does anything: which kinds there are, and their fields.

#include <berth/access.h>

#include "base/json.h"

namespace berth::api::kubernetes {

/// For a path such as /version, /apis, /apis/batch/v1 or /openapi/v3/api/v1. Throws Error if there is none.
Json discovery_document(const std::string& path);

/// The answer to `kubectl auth whoami`.
Json self_review(const Access& access);

}  // namespace berth::api::kubernetes
