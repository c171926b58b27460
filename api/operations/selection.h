#pragma once

// From a Query to the workloads that it means.

#include "api/operations/naming.h"
#include "storage/records.h"

namespace berth::api {

/// In order of creation, with each task of an array. It throws Error for a name that does not exist, but not if nothing
/// is left after narrowing. `among` counts only without a name.
void visit_selected(SiteStore& store, const Caller& caller, const Query& query, const storage::VisitWorkload& visit,
                    storage::Among among = storage::Among::All);

/// The same for a change. A name has to be the caller's own, and without one a submitter gets only its own.
std::vector<storage::ListedWorkload> selected_own_workloads(SiteStore& store, const Caller& caller, Query query);

/// In any case. It throws Error for a word that is no state.
std::vector<WorkloadState> parse_states(const std::vector<std::string>& words);

/// Whether it has any of the fields that only workloads can be narrowed by.
bool narrows_workloads(const Query& query);

/// Says what was done, in a line for each workload, and in one for the tasks of each array.
void report_changes(const std::vector<const WorkloadRecord*>& changed, std::string_view action, Applied& result);

}  // namespace berth::api
