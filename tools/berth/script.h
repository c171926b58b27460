#pragma once

// Job scripts, with their #BERTH and #SBATCH lines.

#include <optional>
#include <string>
#include <vector>

namespace berth::tools {

/// A job script, as it was when it was submitted.
struct Script {
  struct Directive {
    std::string where;
    std::vector<std::string> flags;
  };

  std::string text;                   ///< With Unix line ends, and without a byte order mark.
  std::vector<std::string> flags;     ///< From its #SBATCH lines, translated, and then its #BERTH lines.
  std::vector<std::string> warnings;  ///< One for each #SBATCH flag that is ignored.
  std::vector<Directive> directives;  ///< Each line alone, so that a fault can be given its place.
};

/// Nothing if the path is not that of a text file.
std::optional<Script> read_script(const std::string& path);

/// `path` is for messages. Throws berth::Error or UsageError.
Script parse_script(const std::string& path, std::string_view text);

/// Adds berth's flags for those of sbatch. A Slurm node becomes a pod, with the cores of all its tasks.
void translate_sbatch(const std::vector<std::string>& words, Script& script);

/// Slurm's forms: MIN, MIN:SEC, H:MIN:SEC, D-H, D-H:MIN and D-H:MIN:SEC.
std::optional<std::int64_t> clock_seconds(const std::string& text);

/// The indexes of "1-10", "1,4,9" or "0-100:5"; "%N" at the end gives the limit. Throws UsageError.
std::vector<int> parse_array(std::string text, std::optional<int>& limit);

}  // namespace berth::tools
