#pragma once

// What a pod takes, by the rules of Kubernetes for init containers, sidecars and overhead.

#include "engine/model/configuration.h"
#include "engine/model/definition.h"
#include "engine/model/site.h"

namespace berth::engine {

/// The requests, with the limit standing in wherever there is none.
Resources effective_requests(const ResourceNeeds& needs);

/// What one pod takes of a node.
Resources raw_request(const PodTemplate& pod);

/// The same, but a pod that has a node to itself gets, and is charged, at least the cores and the GPUs of the smallest
/// node that it could be given.
Resources request_on_site(const Definition& definition, std::size_t pod_set, const Objects& objects);

/// What one pod takes of a quota.
Resources quota_request(const Resources& raw, const ResourceRules& rules);

/// Rounded up. Zeros stay in the list: asking for none of a resource still picks a flavor for it.
Amounts to_amounts(const Resources& resources);

/// A pod that asks for no memory takes `default_memory` of its node.
inline Amounts node_request(Amounts raw, Amount default_memory) {
  if (default_memory > 0 && raw["memory"] == 0) raw["memory"] = default_memory;
  return raw;
}

bool requests_more_than_limit(const PodTemplate& pod);

}  // namespace berth::engine
