#include "executors/pod/cgroup_parents.h"

#include <sys/stat.h>

#include <sstream>

#include "base/descriptor.h"
#include "base/log.h"
#include "base/text.h"

namespace berth::pod {
namespace {

namespace fs = std::filesystem;

constexpr const char* cgroup_mount = "/sys/fs/cgroup";
constexpr const char* server_cgroup = "berth-server";

/// The path of this process's cgroup in the hierarchy of a controller; the unified one has no name.
std::string own_cgroup(const std::string& membership, const std::string& controller) {
  std::istringstream lines(membership);
  for (std::string id, names, path;
       std::getline(lines, id, ':') && std::getline(lines, names, ':') && std::getline(lines, path);) {
    if ((formatted(",{},", names)).find(formatted(",{},", controller)) != std::string::npos) return path;
  }
  return "/";
}

bool is_writable(const fs::path& folder) { return access(folder.c_str(), W_OK) == 0; }

CgroupParents v1_parents(const std::string& membership) {
  CgroupParents parents;
  for (const std::string controller : {"memory", "cpuset", "cpu", "cpuacct", "pids", "devices"}) {
    std::error_code missing;
    fs::path folder =
        fs::canonical(formatted("{}/{}{}", cgroup_mount, controller, own_cgroup(membership, controller)), missing);
    if (missing || !is_writable(folder)) continue;
    if (fs::exists(folder / "cpu.shares")) {
      // So that a pod's share is weighed against other pods', and not against each process beside the server.
      folder /= "berth-pods";
      mkdir(folder.c_str(), 0755);
    }
    if (is_writable(folder)) parents.folders[controller] = folder;
  }
  return parents;
}

/// With processes in it, enabling cpu or cpuset would succeed, and make the cgroup one whose children take none.
bool can_pass_controllers_on(const fs::path& folder) {
  const bool is_root = !fs::exists(folder / "cgroup.type");
  if (is_root) return true;
  const std::string processes = read_file(folder / "cgroup.procs");
  if (processes != cat(getpid(), '\n')) return processes.empty();
  mkdir((folder / server_cgroup).c_str(), 0755);
  return put_setting(folder / server_cgroup / "cgroup.procs", "0") > 0;
}

CgroupParents v2_parents(const fs::path& folder) {
  CgroupParents parents{.unified = true};
  if (!is_writable(folder) || !is_writable(folder / "cgroup.procs")) return parents;
  // Below one that has been made threaded, a cgroup takes no process.
  if (fs::exists(folder / "cgroup.type") && read_file(folder / "cgroup.type") != "domain\n") return parents;
  // These two need no controller.
  parents.folders["cpuacct"] = folder;
  if (geteuid() == 0) parents.folders["devices"] = folder;
  if (!can_pass_controllers_on(folder)) return parents;
  for (const std::string controller : {"memory", "cpuset", "cpu", "pids"}) {
    if (put_setting(folder / "cgroup.subtree_control", "+" + controller) > 0) parents.folders[controller] = folder;
  }
  return parents;
}

CgroupParents usable_parents(const std::string& given) {
  const std::string membership = read_file("/proc/self/cgroup");
  if (!fs::exists(fs::path(cgroup_mount) / "cgroup.controllers")) return v1_parents(membership);
  if (const fs::path folder = formatted("{}/{}", cgroup_mount, given); !given.empty() && is_writable(folder)) {
    CgroupParents parents = v2_parents(folder);
    parents.supervisors = folder / "supervisors";
    mkdir(parents.supervisors.c_str(), 0755);
    return parents;
  }
  if (!given.empty()) log_warning(formatted("the cgroup {} is not there, so pods stay in the server's own", given));
  const fs::path own = cgroup_mount + own_cgroup(membership, "");
  return v2_parents(own.filename() == server_cgroup ? own.parent_path() : own);
}

}  // namespace

CgroupParents find_cgroup_parents(const std::string& given) {
  CgroupParents parents = usable_parents(given);
  for (const auto& [controller, loss] : {std::pair("memory", "memory limits are not enforced"),
                                         {"cpuset", "a Node's cpuset is not enforced"},
                                         {"cpu", "shares and limits of cpu are not enforced"},
                                         {"pids", "a pod can start any number of processes"},
                                         {"devices", "a pod can open the GPUs of others"}}) {
    if (!parents.folders.contains(controller)) log_warning(formatted("no writable {} cgroup, so {}", controller, loss));
  }
  return parents;
}

ssize_t put_setting(const fs::path& file, const std::string& value) {
  const Descriptor descriptor(open(file.c_str(), O_WRONLY | O_CLOEXEC));
  return descriptor ? write(descriptor.get(), value.data(), value.size()) : -1;
}

}  // namespace berth::pod
