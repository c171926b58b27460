#pragma once

// The folder in which this program has the names of Slurm's commands.

#include <map>
#include <string>

namespace berth::slurm {

/// Puts that folder first on the PATH among these variables, unless this program's srun is found first there anyway.
/// Returns false if no such folder is known.
bool put_links_on_path(std::map<std::string, std::string>& variables);

}  // namespace berth::slurm
