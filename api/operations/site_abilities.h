#pragma once

// What a site accepts but would not act on, for lack of an executor or a hook that does it. Users are told at once.

#include <berth/requests.h>

#include "api/transaction/site_store.h"

namespace berth::api {

/// If the site has hooks for its nodes that its executor cannot run.
std::optional<std::string> warning_of_idle_hooks(SiteStore& store);

/// What a new workload asks for in vain.
std::vector<std::string> unmet_wishes(SiteStore& store, const engine::Definition& definition);

/// Refuses a job whose image or mounts would not be used.
void check_container(SiteStore& store, const Job& job);

}  // namespace berth::api
