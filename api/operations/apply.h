#pragma once

// The parts of `apply` that submitting, the site of one and the reconciler share.

#include "api/operations/operations.h"
#include "manifests/manifest.h"

namespace berth::api {

manifests::Manifests manifests_of(const Apply& request);

Applied apply_manifests(SiteStore& store, const Caller& caller, manifests::Manifests input, const Apply& request);

/// Gives a manifest's workload its id, uid and stored definition, ready to be added.
engine::Workload new_workload(SiteStore& store, const Caller& caller, manifests::Manifest& manifest, bool importing,
                              Applied& result);

/// Returns what happened to it.
std::string update_workload(SiteStore& store, const Caller& caller, engine::WorkloadId id,
                            manifests::Manifest& manifest, bool importing, Applied& result);

/// Seals the variables for the one who is making the change. Does nothing if there are none.
void add_sealed_environment(SiteStore& store, manifests::Manifest& manifest,
                            const std::map<std::string, std::string>& variables);

}  // namespace berth::api
