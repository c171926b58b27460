#pragma once

// Each operation in its transaction, with dry runs and idempotency keys seen to. The library and the server call these.

#include <berth/listings.h>
#include <berth/requests.h>

#include "api/auth/caller.h"
#include "api/transaction/site_store.h"

namespace berth::api {

/// Where a server has a request carried out.
enum class Lane : std::uint8_t {
  Write,   ///< In the next step, sharing its commit.
  Engine,  ///< Between steps, on the scheduler's own state, one at a time. Behind a long step, on a copy.
  File,    ///< On a reading thread.
};

namespace verbs {

#define BERTH_VERB(method, route, audience, lane, summary, Result, ...) \
  Result method(SiteStore&, const Caller& __VA_OPT__(, const __VA_ARGS__&));
#include <berth/verbs.def>

/// The present record, if it is not as `seen`.
std::optional<WorkloadRecord> changed_record(SiteStore& store, const Caller& caller, const WorkloadRecord& seen);

}  // namespace verbs

}  // namespace berth::api
