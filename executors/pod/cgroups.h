#pragma once

// Holds a pod to its memory and its cores, under cgroup v1 and v2.

#include <filesystem>
#include <string>
#include <vector>

namespace berth::pod {

/// The folders in which this process may make cgroups for pods. Each is empty if that limit cannot be enforced.
struct CgroupParents {
  std::string memory;
  std::string cpuset;
};

/// Under cgroup v2 this moves the process into a child of its cgroup, since only one without processes can pass
/// controllers on. `mount` is where the hierarchies are, and `membership` is /proc/self/cgroup.
CgroupParents find_cgroup_parents(const std::filesystem::path& mount, const std::string& membership);

/// The cgroups of one pod. They are removed with it.
class PodCgroups {
 public:
  /// Makes none if there is no limit, or none that can be enforced. Throws Error if the kernel refuses one.
  PodCgroups(const CgroupParents& parents, const std::string& name, std::int64_t memory_bytes,
             const std::string& cpuset);
  PodCgroups(const PodCgroups&) = delete;
  PodCgroups& operator=(const PodCgroups&) = delete;
  ~PodCgroups();

  /// The files to which a process writes 0 in order to join.
  [[nodiscard]] std::vector<std::string> entrances() const;
  [[nodiscard]] bool ran_out_of_memory() const;

 private:
  void limit_memory(const std::filesystem::path& folder, std::int64_t bytes);
  void limit_cores(const std::filesystem::path& folder, const std::string& cpuset);
  void make(const std::filesystem::path& folder);

  std::vector<std::filesystem::path> folders_;
};

}  // namespace berth::pod
