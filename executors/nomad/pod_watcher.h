#pragma once

// Copies a pod's logs from its node, and adds up what it uses.

#include "base/pod_meters.h"
#include "executors/nomad/cluster.h"
#include "executors/nomad/pod_files.h"

namespace berth::nomad {

class PodWatcher {
 public:
  PodWatcher(const Api& api, const PodFiles& files, std::filesystem::path folder, std::int64_t log_limit_bytes)
      : api_(api), files_(files), folder_(std::move(folder)), log_limit_bytes_(log_limit_bytes) {}

  /// For a pod that runs. Unless it is urgent, this does less the longer there has been no output.
  void glance(const Allocation& allocation, bool is_urgent, std::chrono::milliseconds longest_pause);
  /// Returns whether there was anything new. Throws Error.
  bool copy_logs(const Allocation& allocation);

  [[nodiscard]] const PodUse& used() const { return meters_.known; }

 private:
  using Steady = std::chrono::steady_clock;

  std::string new_output(const Allocation& allocation, const std::string& stream);
  void copy_order(const Allocation& allocation);
  void measure(const Allocation& allocation);

  const Api& api_;
  const PodFiles& files_;
  std::filesystem::path folder_;
  std::int64_t log_limit_bytes_;
  Steady::time_point last_output_ = Steady::now();
  Steady::time_point next_glance_;
  std::optional<std::chrono::system_clock::time_point> measured_at_;
  PodMeters meters_ = PodMeters::load(folder_);
};

}  // namespace berth::nomad
