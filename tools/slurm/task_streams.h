#pragma once

// Where the input of a step's tasks comes from and where their output goes, as srun's options have it.

#include "base/slurm_job.h"
#include "tools/slurm/syntax/options.h"
#include "tools/slurm/task_orders.h"

namespace berth::slurm {

class TaskStreams {
 public:
  /// `writers` is by rank, and `directory` is where the tasks run. Throws Refusal or Error.
  TaskStreams(const Options& options, SlurmJob job, std::vector<SlurmJob::Writer> writers, std::string directory);

  /// With its streams filled in.
  [[nodiscard]] TaskOrder order_for(int rank) const;
  /// What srun reads for the tasks that take input; -1 if none does.
  [[nodiscard]] int input() const { return input_file_ ? input_file_.get() : shared_input_; }

  /// Returns false, with errno set, if that fails. Once a reader has gone, its output is dropped and the tasks run on.
  bool write(int rank, StepStream stream, std::string_view bytes);
  /// Writes what a task has left without a line break.
  void finish(int rank);

 private:
  struct Unwritten {
    std::string text;
    bool is_in_mid_line = false;
  };

  [[nodiscard]] std::string pattern_of(StepStream stream) const;
  [[nodiscard]] std::string path_of(const std::string& pattern, int rank) const;
  /// Whether tasks have different files by it.
  [[nodiscard]] bool tells_apart(const std::string& pattern) const;
  int descriptor_for(int rank, StepStream stream);
  bool write_first(int rank, StepStream stream, std::size_t count);

  const Options& options_;
  SlurmJob job_;
  std::vector<SlurmJob::Writer> writers_;
  std::string directory_;
  int shared_input_ = -1;
  Descriptor input_file_;
  ByName<Descriptor> files_;
  std::map<std::pair<int, StepStream>, Unwritten> unwritten_;
};

}  // namespace berth::slurm
