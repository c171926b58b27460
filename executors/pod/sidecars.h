#pragma once

// When a pod's sidecars are started again, and which is stopped next. The supervisor starts and signals them.

#include <berth/executor.h>
#include <sys/types.h>

#include <chrono>
#include <vector>

#include "base/lookup.h"
#include "executors/pod/rules.h"

namespace berth::pod {

class Sidecars {
 public:
  using Steady = std::chrono::steady_clock;

  void started(const Program& program, pid_t process) {
    Sidecar* known = find_by(all_, &Sidecar::program, &program);
    Sidecar& sidecar = known ? *known : all_.emplace_back(Sidecar{.program = &program});
    sidecar.process = process;
    sidecar.started_at = Steady::now();
  }

  /// Null unless the process was a sidecar.
  const Program* ended(pid_t process) {
    Sidecar* sidecar = find_by(all_, &Sidecar::process, process);
    if (!sidecar) return nullptr;
    if (Steady::now() - sidecar->started_at > longest_sidecar_pause) sidecar->pause = first_sidecar_pause;
    sidecar->process = 0;
    sidecar->due = Steady::now() + std::exchange(sidecar->pause, std::min(2 * sidecar->pause, longest_sidecar_pause));
    return sidecar->program;
  }

  [[nodiscard]] bool has(pid_t process) const { return find_by(all_, &Sidecar::process, process) != nullptr; }

  /// The one that is next to be started again, and when.
  [[nodiscard]] std::optional<std::pair<Steady::time_point, const Program*>> next_due() const {
    std::optional<std::pair<Steady::time_point, const Program*>> next;
    for (const Sidecar& each : all_) {
      if (each.process == 0 && (!next || each.due < next->first)) next = {each.due, each.program};
    }
    return next;
  }

  /// The last that still runs, unless this has returned it before.
  std::optional<pid_t> next_to_stop() {
    const auto last = std::find_if(all_.rbegin(), all_.rend(), [](const Sidecar& each) { return each.process != 0; });
    return last == all_.rend() || std::exchange(last->is_stopping, true) ? std::nullopt : std::optional(last->process);
  }

 private:
  struct Sidecar {
    const Program* program = nullptr;
    pid_t process = 0;  ///< While it runs.
    Steady::time_point started_at;
    Steady::time_point due;
    std::chrono::seconds pause = first_sidecar_pause;
    bool is_stopping = false;
  };

  std::vector<Sidecar> all_;
};

}  // namespace berth::pod
