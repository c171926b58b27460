#pragma once

// Gauges are read from the snapshot at each scrape, so they cost nothing in between.

#include "api/metrics/counters.h"
#include "api/transaction/site_store.h"

namespace berth::api {

/// In Prometheus's text format, under Kueue's names. Call inside a transaction.
std::string metrics_text(SiteStore& store, Counters& counters, std::optional<Time> backed_up_at);

}  // namespace berth::api
