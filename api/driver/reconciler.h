#pragma once

// What really runs may differ from the file: machines come and go, and a restored copy is behind.

#include "api/auth/caller.h"
#include "api/transaction/site_store.h"

namespace berth::api {

/// Brings the site in line with an executor's survey: its machines become the Nodes, what else runs on them becomes
/// outside usage, and attempts that the file does not know of are followed. Call inside a transaction.
/// Returns what the operator should be told.
std::vector<std::string> reconcile(SiteStore& store, const Caller& caller, const Survey& survey,
                                   const std::string& executor);

/// The earliest time limit of the survey's live pods that lies after `now`.
std::optional<Time> next_stray_deadline(const Survey& survey, Time now);

/// The live pods of the survey that must not go on: those of a workload that has finished or is held, and those past
/// their time limit. `next_deadline` is the first that reconcile() has yet to see pass.
std::vector<Stop> strays_to_stop(SiteStore& store, const Survey& survey, std::optional<Time> next_deadline);

}  // namespace berth::api
