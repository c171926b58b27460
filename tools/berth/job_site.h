#pragma once

// What a command that runs inside a job takes from the job's variables.

#include <berth/client.h>
#include <berth/executor.h>

namespace berth::tools {

/// Fills in what the user has not given with the job's own. Under Nomad that arrives a moment after the job has
/// started, so this may wait.
Credentials job_credentials(Credentials given);

/// For `--all-env`: this process's variables, without those that tell of this place, or of the job that it may be in.
Environment whole_environment();

}  // namespace berth::tools
