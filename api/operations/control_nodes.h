#pragma once

// Changing what closes Nodes, for an admin's command and for the site's hooks.

#include <berth/requests.h>

#include "api/auth/caller.h"
#include "api/transaction/site_store.h"
#include "base/json.h"

namespace berth::api {

/// Stores each Node that `change` has changed. Refuses a name that no Node has.
Applied edit_nodes(SiteStore& store, const Caller& caller, const std::vector<std::string>& names,
                   const std::function<void(Json& node)>& change);

}  // namespace berth::api
