#pragma once

// The site that the first `submit` makes on an empty database, so that there is nothing to set up.

#include "api/auth/caller.h"
#include "api/transaction/site_store.h"

namespace berth::api {

/// Describes this machine as a Node, with a host-level flavor and queues named `default`.
void create_site_of_one(SiteStore& store, const Caller& caller, const std::string& space);

/// Whether it is still that site: its ClusterQueue has not been replaced, and no other Node has been added.
bool is_site_of_one(SiteStore& store);

bool has_work_for_a_background_server(SiteStore& store);

}  // namespace berth::api
