#pragma once

// srun while its tasks run: it carries their streams, serves PMI, passes on signals, and works out the exit status.

#include <future>
#include <list>

#include "tools/slurm/context.h"
#include "tools/slurm/pmi.h"
#include "tools/slurm/task_streams.h"

namespace berth::slurm {

/// One node's part of a step, ready to be started.
struct NodeLaunch {
  StepId step;
  std::string node;
  std::vector<int> tasks;
  StepOptions options;
  bool has_terminal = false;
};

class StepRun {
 public:
  /// Call block_step_signals() first.
  StepRun(Context& context, const Options& options, const JobRecord& job, std::string name, TaskStreams& streams,
          std::vector<NodeLaunch> launches);
  StepRun(const StepRun&) = delete;
  StepRun& operator=(const StepRun&) = delete;
  ~StepRun();

  /// Returns the greatest status of the tasks.
  int wait();

 private:
  struct Node {
    std::string name;
    std::vector<int> running;
    bool has_terminal = false;
    FrameSocket socket;
    Descriptor far_end;  ///< The step's stdin and stdout.
    std::int64_t input_taken = 0;
    std::unique_ptr<AttachedStep> step;
    std::future<std::optional<int>> status;
  };

  void start(NodeLaunch launch);
  /// Returns whether there may be more.
  bool take_frames(Node& node);
  void note_ends(Node& node, const std::map<int, std::vector<int>>& ranks_by_wait_status);
  void note_lost_output();
  void finish(Node& node);
  void pass_input();
  void take_signal(int signal);
  void signal_all(int signal) const;
  /// Their deaths then count for nothing.
  void kill_all(int status);
  void keep_time();
  [[nodiscard]] bool is_job_stopping() const;

  Context& context_;
  const Options& options_;
  const JobRecord& job_;
  std::string name_;
  TaskStreams& streams_;
  std::list<Node> nodes_;
  std::vector<Node*> node_of_rank_;
  std::optional<PmiServer> pmi_;
  int input_ = -1;
  std::int64_t input_sent_ = 0;
  std::optional<Time> terminate_at_;
  std::optional<Time> kill_at_;
  std::optional<Time> interrupted_at_;
  bool is_killed_ = false;
  bool has_lost_output_ = false;
  int status_ = 0;
};

/// From then on they wait for a StepRun. Call it before any thread is started that should not take them.
void block_step_signals();

}  // namespace berth::slurm
