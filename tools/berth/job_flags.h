#pragma once

// From flags and a script's directives to a Job.

#include <array>

#include "base/time.h"
#include "tools/berth/commands.h"
#include "tools/berth/flag_values.h"
#include "tools/berth/script.h"

namespace berth::tools {

/// The flags that `run` and `submit` share.
class JobFlags {
 public:
  void declare(Flags& flags);

  /// If the command begins with a script, keeps its text and returns the flags of its directives.
  std::vector<std::string> take_script();

  /// Throws UsageError, naming the flag.
  [[nodiscard]] Job job(Session& session) const;

 private:
  void read_sizes_and_times(Job& job) const;
  void read_place(Job& job) const;
  void read_wishes(Job& job, Time now) const;
  void read_environment(Job& job) const;
  void read_ties(Job& job) const;
  Job with_sbatch_lines(Session& session) const;

  /// Where a flag has not been given, it is blank.
  Job job_{.queue = ""};
  std::optional<Script> script_;
  std::optional<int> pods_;
  SizeFlags size_;
  std::vector<std::string> flavors_;

  std::string grace_;
  std::vector<std::string> slices_;
  std::vector<std::string> variables_;
  std::optional<int> retries_;
  std::string array_;
  bool all_env_ = false;
  std::string begin_;
  std::string directory_;
  std::vector<std::string> labels_;
  std::vector<std::string> mounts_;
  std::map<Job::After::On, std::vector<std::string>> after_;
  std::vector<std::string> after_each_;
};

}  // namespace berth::tools
