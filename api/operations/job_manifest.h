#pragma once

// A job is stored as a Workload like any other, so that one set of rules checks both.

#include <berth/requests.h>

#include "base/json.h"
#include "engine/model/site.h"

namespace berth::api {

/// The Workload that a job is, ready for the one reader that checks every workload. `array_uid` is empty unless the job
/// is an array. Throws Error, naming the flag, for a queue, a flavor or a level that the site lacks.
Json job_manifest(const Job& job, const std::string& array_uid, const engine::Objects& objects);

/// Into the document of a run policy, in place of those that it had.
void write_ties(const std::vector<Job::After>& after, bool any_one, bool singleton, Json& policy);

}  // namespace berth::api
