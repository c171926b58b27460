#pragma once

// What `berth submit` makes of a script's #SBATCH lines. Unlike sbatch, it runs the script on every pod, keeps the
// output in its log, and only warns of what it cannot do.

#include "tools/berth/script.h"
#include "tools/berth/session.h"

namespace berth::tools {

/// The job as those lines alone describe it, with its files as they were written. Prints the warnings.
Job job_from_sbatch_lines(const Script& script, Session& session);

/// Says what sbatch would have done otherwise with this job.
void warn_of_differences(const Script& script, const Job& job);

}  // namespace berth::tools
