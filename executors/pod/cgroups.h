#pragma once

// Holds a pod to its memory, its cores and its devices, and counts what it uses.

#include <berth/executor.h>

#include <set>

#include "base/pod_meters.h"
#include "executors/pod/cgroup_parents.h"

namespace berth::pod {

enum class MemoryKill : std::uint8_t { None, ForItsLimit, ForTheMachine };

/// The cgroups of one pod. They follow from its folder, so a server can find those that a killed supervisor has left.
class PodCgroups {
 public:
  PodCgroups(CgroupParents parents, const std::filesystem::path& pod_folder);

  /// Passes over what cannot be enforced here. Throws Error if the kernel refuses a limit.
  void make(const Launch& launch, std::int64_t most_processes);
  /// Returns false while processes are left in one. Under v2 it kills those.
  [[nodiscard]] bool remove(bool kills = true) const;

  /// The files to which a process writes 0 in order to join.
  [[nodiscard]] std::vector<std::string> entrances() const;
  [[nodiscard]] PodMeters meters() const;
  [[nodiscard]] MemoryKill memory_kill() const;

 private:
  /// Empty if the controller cannot be used.
  [[nodiscard]] std::filesystem::path folder_for(const std::string& controller) const;
  /// The same, and creates it.
  std::filesystem::path use(const std::string& controller);
  void limit_memory(const Launch& launch);
  void share_cpu(const Launch& launch);
  void keep_to_cores(const std::string& cpuset);

  CgroupParents parents_;
  std::string name_;
  std::set<std::filesystem::path> made_;
};

/// For /proc/self/oom_score_adj: when the machine runs out, pods go in order of how far they are over their requests.
int out_of_memory_rank(const Launch& launch);

}  // namespace berth::pod
