#pragma once

// Where this machine lets a server make cgroups for its pods, under v1 and v2.

#include <filesystem>
#include <map>
#include <string>

namespace berth::pod {

struct CgroupParents {
  bool unified = false;
  /// By v1's name of the controller, such as memory or cpuacct. One that cannot be used is left out.
  std::map<std::string, std::string> folders;
  std::string supervisors;  ///< Their own cgroup, if that is not the server's.
};

/// `given` is a delegated cgroup without processes, or empty for this process's own. Only a cgroup without processes
/// can pass controllers on, so under v2 this process moves into a child of its own, if it is alone there.
/// Logs what cannot be enforced.
CgroupParents find_cgroup_parents(const std::string& given);

/// Returns -1 if the kernel refuses it.
ssize_t put_setting(const std::filesystem::path& file, const std::string& value);

}  // namespace berth::pod
