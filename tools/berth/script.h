#pragma once

#include <optional>
#include <string>
#include <vector>

namespace berth::tools {

/// A job script, as it was when it was submitted.
struct Script {
  std::string text;                   ///< With Unix line ends, and without a byte order mark.
  std::vector<std::string> flags;     ///< From its #SBATCH lines, translated, and then its #BERTH lines.
  std::vector<std::string> warnings;  ///< One for each #SBATCH flag that is ignored.
};

/// Nothing if the path is not that of a text file.
std::optional<Script> read_script(const std::string& path);

/// Adds berth's flags for those of sbatch. A Slurm node becomes a pod, with the cores of all its tasks.
void translate_sbatch(const std::vector<std::string>& words, Script& script);

/// The indexes of "1-10", "1,4,9" or "0-100:5"; "%N" at the end gives the limit. Throws UsageError.
std::vector<int> parse_array(std::string text, std::optional<int>& limit);

}  // namespace berth::tools
