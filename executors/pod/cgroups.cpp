#include "executors/pod/cgroups.h"

#include <sys/stat.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "base/descriptor.h"
#include "base/text.h"

namespace berth::pod {
namespace {

namespace fs = std::filesystem;

constexpr const char* server_cgroup = "berth-server";

/// Negative if it fails.
ssize_t put(const fs::path& file, const std::string& value) {
  const Descriptor descriptor(open(file.c_str(), O_WRONLY | O_CLOEXEC));
  return descriptor ? write(descriptor.get(), value.data(), value.size()) : -1;
}

std::string first_line(const fs::path& file) {
  std::string line;
  std::getline(std::ifstream(file), line);
  return line;
}

bool is_unified(const fs::path& folder) { return fs::exists(folder / "cgroup.controllers"); }

/// The path of this process's cgroup in the hierarchy of a controller; the unified one has no name.
std::string own_cgroup(const std::string& membership, const std::string& controller) {
  std::istringstream lines(membership);
  for (std::string id, names, path;
       std::getline(lines, id, ':') && std::getline(lines, names, ':') && std::getline(lines, path);) {
    if ((formatted(",{},", names)).find(formatted(",{},", controller)) != std::string::npos) return path;
  }
  return "/";
}

std::string v1_parent(const fs::path& mount, const std::string& membership, const std::string& controller) {
  const std::string folder = (mount / controller).string() + own_cgroup(membership, controller);
  return access(folder.c_str(), W_OK) == 0 ? folder : "";
}

std::string v2_parent(const fs::path& mount, const std::string& membership, const std::string& controller) {
  fs::path folder = mount.string() + own_cgroup(membership, "");
  if (folder.filename() == server_cgroup) folder = folder.parent_path();
  const auto enable = [&] { return put(folder / "cgroup.subtree_control", "+" + controller) > 0; };
  if (enable()) return folder;
  const bool alone = errno == EBUSY && read_file(folder / "cgroup.procs") == cat(getpid(), "\n");
  if (!alone) return "";
  mkdir((folder / server_cgroup).c_str(), 0755);
  return put(folder / server_cgroup / "cgroup.procs", "0") > 0 && enable() ? folder.string() : "";
}

}  // namespace

CgroupParents find_cgroup_parents(const fs::path& mount, const std::string& membership) {
  const auto parent = is_unified(mount) ? v2_parent : v1_parent;
  return {.memory = parent(mount, membership, "memory"), .cpuset = parent(mount, membership, "cpuset")};
}

PodCgroups::PodCgroups(const CgroupParents& parents, const std::string& name, std::int64_t memory_bytes,
                       const std::string& cpuset) {
  try {
    if (memory_bytes > 0 && !parents.memory.empty()) limit_memory(fs::path(parents.memory) / name, memory_bytes);
    if (!cpuset.empty() && !parents.cpuset.empty()) limit_cores(fs::path(parents.cpuset) / name, cpuset);
  } catch (const Error&) {
    for (const fs::path& folder : folders_) rmdir(folder.c_str());
    throw;
  }
}

PodCgroups::~PodCgroups() {
  for (const fs::path& folder : folders_) rmdir(folder.c_str());
}

void PodCgroups::make(const fs::path& folder) {
  if (std::ranges::find(folders_, folder) != folders_.end()) return;
  if (mkdir(folder.c_str(), 0755) != 0 && errno != EEXIST) checked(-1, "create the cgroup " + folder.string());
  folders_.push_back(folder);
}

void PodCgroups::limit_memory(const fs::path& folder, std::int64_t bytes) {
  make(folder);
  const bool unified = is_unified(folder);
  checked(put(folder / (unified ? "memory.max" : "memory.limit_in_bytes"), std::to_string(bytes)),
          "limit the pod's memory");
  // These exist only where the kernel counts swap.
  put(folder / (unified ? "memory.swap.max" : "memory.memsw.limit_in_bytes"), std::to_string(unified ? 0 : bytes));
}

void PodCgroups::limit_cores(const fs::path& folder, const std::string& cpuset) {
  make(folder);
  checked(put(folder / "cpuset.cpus", cpuset), "keep the pod to the cores " + cpuset);
  // Under v1 a new cpuset has no memory nodes, and takes no process until it has.
  if (!is_unified(folder)) put(folder / "cpuset.mems", first_line(folder.parent_path() / "cpuset.mems"));
}

std::vector<std::string> PodCgroups::entrances() const {
  std::vector<std::string> files;
  files.reserve(folders_.size());
  for (const fs::path& folder : folders_) files.push_back(folder / "cgroup.procs");
  return files;
}

bool PodCgroups::ran_out_of_memory() const {
  return std::ranges::any_of(folders_, [](const fs::path& folder) {
    std::ifstream counters(folder / (is_unified(folder) ? "memory.events" : "memory.oom_control"));
    std::string name;
    std::int64_t count = 0;
    while (counters >> name >> count && name != "oom_kill") continue;
    return name == "oom_kill" && count > 0;
  });
}

}  // namespace berth::pod
