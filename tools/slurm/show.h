#pragma once

// scontrol show: jobs, nodes, partitions and the configuration, as keys with their values.

#include "tools/slurm/context.h"

namespace berth::slurm {

/// `what` is the word after "show", and `which` may be empty. Returns the exit status.
int show(Context& context, const std::string& what, const std::string& which, bool on_one_line);

}  // namespace berth::slurm
