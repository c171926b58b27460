#pragma once

// From the options of sbatch, srun or salloc to a Job.

#include <functional>

#include "tools/slurm/syntax/job_options.h"
#include "tools/slurm/syntax/layout.h"

namespace berth::slurm {

/// What a translation has to ask of the site.
struct SiteFacts {
  /// It may have the nodes even if they are not asked for.
  std::function<const Inventory&(bool with_nodes)> inventory;
  /// The names of the workloads or the array that an id stands for. Throws Refusal.
  std::function<Words(const std::string& id)> names_of;
  Time now;
};

struct Translation {
  Job job;
  Words warnings;
};

enum class Strictness : std::uint8_t {
  AsSlurm,
  /// For `berth submit`, which has always run such a script on every pod, and warned of what it left out.
  AsSubmit,
};

/// All but the command, the environment and the files. Throws Refusal.
Translation translate(const Options& options, const SiteFacts& site, Strictness strictness);

/// The one of that name, or for an empty name the default. May be null.
const Inventory::Queue* find_partition(const Inventory& inventory, const std::string& name);

/// With the names of workloads. Throws Refusal.
Dependencies resolved_dependencies(const std::string& text, const SiteFacts& site);

/// Whether --open-mode asks for that. Throws Refusal.
bool appends(const Options& options);

/// What --export passes on of `own`. Throws Refusal.
std::map<std::string, std::string> exported(const Options& options, std::map<std::string, std::string> own);

/// Gives it the notes that become the variables about its array, if it is one.
void note_array(Job& job);

}  // namespace berth::slurm
