#pragma once

#include "api/transaction/site_store.h"

namespace berth::api {

/// In Prometheus's text format, under Kueue's names. Call inside a transaction.
std::string metrics_text(SiteStore& core);

}  // namespace berth::api
