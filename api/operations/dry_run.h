#pragma once

// A dry run is the real change and the real cycle on a copy, so it cannot disagree with them.

#include <berth/requests.h>

#include "api/auth/caller.h"
#include "api/transaction/site_store.h"

namespace berth::api {

/// Does `work` and the cycle after it on a copy of the state, says what came of them, and stores nothing.
DryRunResult dry_run(SiteStore& store, const Caller& caller, const std::function<void()>& work);

}  // namespace berth::api
