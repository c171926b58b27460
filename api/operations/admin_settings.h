#pragma once

// What an admin has done to a workload, its owner cannot undo.

#include "api/auth/caller.h"
#include "api/transaction/site_store.h"

namespace berth::api {

using SpecFields = std::vector<engine::AdminSetting::Field>;

/// Those in which the two differ. A hold and a release both count as Hold.
SpecFields changed_fields(const engine::WorkloadSpec& old, const engine::WorkloadSpec& next);

/// Throws Error as Forbidden if an admin has set one of them, and the caller is none.
void check_may_change(const Caller& caller, const engine::Workload& workload, const SpecFields& fields);

/// After the caller has set these fields, to new values or not. Does nothing unless it is an admin.
void note_admin_settings(SiteStore& store, const Caller& caller, const engine::Workload& workload,
                         const SpecFields& fields);

}  // namespace berth::api
