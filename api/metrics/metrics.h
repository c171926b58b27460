#pragma once

// Gauges are read from the snapshot at each scrape, so they cost nothing in between.

#include "api/metrics/counters.h"

namespace berth::api {

/// In Prometheus's text format, under Kueue's names. Call inside a transaction.
std::string metrics_text(engine::State& state, Counters& counters, std::optional<Time> backed_up_at);

}  // namespace berth::api
