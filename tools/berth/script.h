#pragma once

// Job scripts, with their #BERTH and #SBATCH lines.

#include <optional>
#include <string>
#include <vector>

#include "tools/slurm/syntax/options.h"

namespace berth::tools {

/// A job script, as it was when it was submitted.
struct Script {
  struct Directive {
    std::string where;
    std::vector<std::string> flags;
  };

  std::string text;                      ///< With Unix line ends, and without a byte order mark.
  std::vector<std::string> flags;        ///< From its #BERTH lines.
  std::vector<Directive> directives;     ///< Each of those alone, so that a fault can be given its place.
  std::optional<slurm::Options> slurms;  ///< From its #SBATCH lines, if it has any.
  std::vector<std::string> warnings;     ///< One for each of those that sbatch does not have.
};

/// Nothing if the path is not that of a text file.
std::optional<Script> read_script(const std::string& path);

/// `path` is for messages. Throws berth::Error or UsageError.
Script parse_script(const std::string& path, std::string_view text);

}  // namespace berth::tools
