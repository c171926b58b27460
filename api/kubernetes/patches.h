#pragma once

// The three kinds of patch that kubectl sends.

#include "base/json.h"

namespace berth::api::kubernetes {

/// Any other content type is a JSON merge patch. Throws Error.
void apply_patch(Json& object, const Json& patch, std::string_view content_type);

}  // namespace berth::api::kubernetes
