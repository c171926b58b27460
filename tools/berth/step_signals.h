#pragma once

// Passes this process's signals on to the steps that it attends.

#include <berth/steps.h>

#include <vector>

namespace berth::tools {

/// At most one may exist at a time. SIGWINCH gives each step the terminal's new size, and the others are sent as they
/// are.
class StepSignals {
 public:
  StepSignals(std::vector<AttachedStep*> steps, std::vector<int> signals);
  StepSignals(const StepSignals&) = delete;
  StepSignals& operator=(const StepSignals&) = delete;
  ~StepSignals();

  /// 0 if none has come.
  [[nodiscard]] static int latest();

 private:
  std::vector<AttachedStep*> steps_;
  std::vector<int> signals_;
};

}  // namespace berth::tools
