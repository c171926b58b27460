#pragma once

// Slurm's commands. Each takes its arguments, returns its exit status, and may throw Refusal or Error.

#include "tools/slurm/context.h"

namespace berth::slurm {

int sbatch(Context& context, const Words& words);
int srun(Context& context, const Words& words);
int salloc(Context& context, const Words& words);
int squeue(Context& context, const Words& words);
int sacct(Context& context, const Words& words);
int scancel(Context& context, const Words& words);
int scontrol(Context& context, const Words& words);
int sinfo(Context& context, const Words& words);

// Those that only `berth slurm` has.
int convert(Context& context, const Words& words);
/// What srun starts on each node.
int host_tasks(Context& context, const Words& words);

}  // namespace berth::slurm
