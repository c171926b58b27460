#pragma once

// The work behind each verb. It runs inside a transaction, and refuses by throwing Error.

#include <berth/access.h>
#include <berth/listings.h>
#include <berth/requests.h>

#include "api/auth/caller.h"
#include "api/transaction/site_store.h"

namespace berth::api {

#define BERTH_VERB(method, route, audience, lane, summary, Result, ...) \
  Result method(SiteStore&, const Caller& __VA_OPT__(, const __VA_ARGS__&));
#include <berth/verbs.def>

}  // namespace berth::api
