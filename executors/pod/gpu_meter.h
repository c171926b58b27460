#pragma once

// No cgroup counts the use of a GPU, so nvidia-smi is asked every five seconds while a pod that has one runs.

#include <berth/executor.h>

#include "base/descriptor.h"

namespace berth::pod {

class GpuMeter {
 public:
  /// Starts a child that asks until it is signalled, or nvidia-smi fails. It looks for that on `path`.
  GpuMeter(std::vector<std::string> gpu_ids, const std::string& path);

  /// Readable when there are samples; -1 once no more will come.
  [[nodiscard]] int descriptor() const { return samples_.get(); }
  /// Takes them in.
  void update(PodUse& use);

 private:
  void take_sample(std::string_view line, PodUse& use);

  std::vector<std::string> ids_;
  Descriptor samples_;
  std::string unread_;
  double percent_sum_ = 0;
  double count_ = 0;
  std::map<std::string, std::int64_t> memory_mib_;  ///< The latest, by GPU.
};

}  // namespace berth::pod
