#pragma once

// What a command that runs inside a job takes from the job's variables.

#include <berth/client.h>
#include <berth/executor.h>

#include "tools/berth/session.h"

namespace berth::tools {

/// Fills in what the user has not given with the job's own. Under Nomad that arrives a moment after the job has
/// started, so this may wait.
Credentials job_credentials(Credentials given);

/// For `--all-env`: this process's variables, without those that tell of this place, or of the job that it may be in.
Environment whole_environment();

/// Gives the job this process's umask and soft limits.
void take_from_shell(Job& job);

/// As Session::call(). But a job waits for its server however long, since nobody is there to try again; so the work
/// has to be safe to repeat.
void call_patiently(Session& session, const std::function<void(Client&)>& work);

}  // namespace berth::tools
