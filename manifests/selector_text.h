#pragma once

// Selectors as they are typed after `-l`, or in a query.

#include "engine/model/selectors.h"

namespace berth::manifests {

/// As in "team=vision,tier notin (test,dev)". Throws berth::Error.
engine::LabelSelector parse_selector(std::string_view text);

}  // namespace berth::manifests
