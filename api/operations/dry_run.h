#pragma once

#include "api/transaction/site_store.h"

namespace berth::api {

/// Does `work` and the cycle after it on a copy of the state, says what came of them, and stores nothing.
DryRunResult dry_run(SiteStore& core, const std::string& actor, const std::function<void()>& work);

}  // namespace berth::api
