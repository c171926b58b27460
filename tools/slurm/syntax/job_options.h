#pragma once

// Every option of sbatch, srun and salloc, with what berth does about it. The manual's table is made from this one.

#include "tools/slurm/syntax/options.h"

namespace berth::slurm {

/// The commands that ask for a job.
enum class Asker : std::uint8_t { Sbatch = 1, Srun = 2, Salloc = 4 };

Options parse_job_options(Asker asker, const Words& words, Words* unknown = nullptr);

/// Those that the SBATCH_, SALLOC_ and SLURM_ variables of this process give.
Options options_from_variables(Asker asker);

/// Option by option, the upper ones count. The operands are the upper ones'.
Options overlaid(Options lower, const Options& upper);

struct Directive {
  int line = 0;
  Words words;
};

/// The #SBATCH lines before a script's first command. Throws Refusal.
std::vector<Directive> directives_in(std::string_view script);

/// Those that berth cannot honour, and that could change what runs or where.
Words refused_among(const Options& options);
/// Those that berth does not act on, and tells of.
Words ignored_among(const Options& options);

std::string options_as_help(Asker asker);
std::string options_as_markdown();

}  // namespace berth::slurm
