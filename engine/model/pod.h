#pragma once

// The smallest thing that an executor starts.

#include <optional>
#include <string>
#include <vector>

#include "base/enum_names.h"
#include "base/time.h"
#include "engine/model/device.h"

namespace berth::engine {

enum class PodState : std::uint8_t {
  Bound,     ///< It has its node, and nobody has been told to start it.
  Starting,  ///< An executor has been told, so its processes may exist.
  Running,
  Stopping,
  Succeeded,
  Failed,
  Stopped,  ///< It ended because berth asked for that.
  Lost,     ///< It ended and left no record, as when the machine went down.
};
constexpr auto names_of(PodState) {
  return named("Bound", "Starting", "Running", "Stopping", "Succeeded", "Failed", "Stopped", "Lost");
}

/// One run of one pod.
struct Pod {
  int attempt = 0;
  std::size_t pod_set = 0;
  int rank = 0;
  int try_number = 1;
  std::string node;    ///< Empty on a site without nodes.
  std::string domain;  ///< The path of its leaf, if its pod set has a topology assignment.
  PodState state = PodState::Bound;
  std::optional<int> exit_code;
  std::optional<Time> started_at;
  std::optional<Time> ended_at;
  int task = 0;  ///< In a gang, its rank.
  std::vector<Device> devices;
  bool forced = false;        ///< It is to be killed without a grace period.
  bool awaits_hooks = false;  ///< It has ended, and keeps its room until the AfterPod hooks have run.

  [[nodiscard]] bool has_ended() const { return state > PodState::Stopping; }
  [[nodiscard]] bool takes_room() const { return !has_ended() || awaits_hooks; }
  [[nodiscard]] bool live() const { return state <= PodState::Running; }
};

}  // namespace berth::engine
