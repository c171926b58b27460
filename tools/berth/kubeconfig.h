#pragma once

// The file with which kubectl finds a site.

#include <berth/access.h>

#include "base/json.h"

namespace berth::tools {

/// For a new token that has its address.
Json kubeconfig_for(const Token& token, const std::string& space);

}  // namespace berth::tools
