#pragma once

#include "api/core/core.h"

namespace berth::api {

/// In Prometheus's text format, under Kueue's names. Call inside a transaction.
std::string metrics_text(Core& core);

}  // namespace berth::api
