#pragma once

#include "api/core/core.h"

namespace berth::api {

/// Brings the site in line with an executor's survey: its machines become the Nodes, what else runs on them becomes
/// outside usage, and attempts that the file does not know of are followed. Call inside a transaction.
/// Returns what the operator should be told.
std::vector<std::string> reconcile(Core& core, const Survey& survey, const std::string& executor);

/// The live pods of the survey that belong to a finished workload, such as one that was cancelled while its stray ran.
std::vector<PodId> pods_without_purpose(Core& core, const Survey& survey);

}  // namespace berth::api
