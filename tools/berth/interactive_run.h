#pragma once

// The client of an interactive job's command, which runs beside `run`'s own watch on the job.

#include <atomic>
#include <future>

#include "tools/berth/session.h"
#include "tools/berth/step_signals.h"

namespace berth::tools {

class InteractiveRun {
 public:
  InteractiveRun(Session& session, const StepId& step, bool has_input, bool has_terminal);
  InteractiveRun(const InteractiveRun&) = delete;
  InteractiveRun& operator=(const InteractiveRun&) = delete;
  ~InteractiveRun() { step_->leave(); }

  /// Once the job has finished: waits for the rest of the output.
  void finish();
  /// If it has not, only the pod's log says why.
  [[nodiscard]] bool has_started() const { return has_started_; }

 private:
  std::atomic<bool> has_started_ = false;
  std::unique_ptr<AttachedStep> step_;
  StepSignals resizing_;
  std::future<void> done_;
};

}  // namespace berth::tools
