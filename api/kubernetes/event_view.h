#pragma once

// An event of the audit as an Event.

#include <berth/records.h>

#include "api/kubernetes/item.h"

namespace berth::api::kubernetes {

/// A workload's event is about a Job or a JobSet if `asked_kind` is one.
Item event_item(const EventRecord& event, const std::string& asked_kind);

}  // namespace berth::api::kubernetes
