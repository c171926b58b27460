#pragma once

#include <berth/requests.h>

#include "engine/model/site.h"

namespace berth::api {

/// The Workload that a job is, as JSON. `array_uid` is empty unless the job is an array. Throws Error, naming the
/// flag, for a queue, a flavor or a level that the site lacks.
std::string job_manifest(const Job& job, const std::string& array_uid, const engine::Objects& objects);

}  // namespace berth::api
