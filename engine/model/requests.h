#pragma once

#include "engine/model/configuration.h"
#include "engine/model/definition.h"

namespace berth::engine {

/// The requests, with the limit standing in wherever there is none.
Resources effective_requests(const ResourceNeeds& needs);

/// What one pod takes of a node.
Resources raw_request(const PodTemplate& pod);

/// What one pod takes of a quota.
Resources quota_request(const Resources& raw, const ResourceRules& rules);

/// Rounded up. Zeros stay in the list: asking for none of a resource still picks a flavor for it.
Amounts to_amounts(const Resources& resources);

bool requests_more_than_limit(const PodTemplate& pod);

}  // namespace berth::engine
