#pragma once

#include "api/transaction/site_store.h"

namespace berth::api {

/// Describes this machine as a Node, with a host-level flavor and queues named `default`.
void create_site_of_one(SiteStore& core, const std::string& space);

/// Whether it is still that site: its ClusterQueue has not been replaced, and no other Node has been added.
bool is_site_of_one(SiteStore& core);

}  // namespace berth::api
