#include "executors/pod/cgroups.h"

#include <sys/stat.h>
#include <sys/sysinfo.h>

#include <cmath>

#include "base/descriptor.h"
#include "base/lookup.h"
#include "base/text.h"
#include "executors/pod/device_guard.h"
#include "executors/pod/shortage.h"

namespace berth::pod {

PodCgroups::PodCgroups(CgroupParents parents, const std::filesystem::path& pod_folder)
    : parents_(std::move(parents)), name_(cat("berth-", std::hash<std::string>()(pod_folder))) {}

std::filesystem::path PodCgroups::folder_for(const std::string& controller) const {
  const std::string* parent = lookup(parents_.folders, controller);
  return parent ? std::filesystem::path(*parent) / name_ : "";
}

std::filesystem::path PodCgroups::use(const std::string& controller) {
  std::filesystem::path folder = folder_for(controller);
  if (folder.empty() || !made_.insert(folder).second) return folder;
  if (outwaiting_shortage([&] { return mkdir(folder.c_str(), 0755); }) != 0 && errno != EEXIST)
    checked(-1, "create the cgroup " + folder.string());
  return folder;
}

void PodCgroups::make(const Launch& launch, std::int64_t most_processes) {
  use("cpuacct");
  limit_memory(launch);
  share_cpu(launch);
  if (!launch.cpuset.empty()) keep_to_cores(launch.cpuset);
  if (const auto folder = use("pids"); !folder.empty())
    checked(put_setting(folder / "pids.max", cat(most_processes)), "limit the pod's processes");
  const auto closed = folder_for("devices").empty() ? std::vector<dev_t>() : devices_of_others(launch);
  if (!closed.empty()) close_devices(use("devices"), parents_.unified, closed);
}

void PodCgroups::limit_memory(const Launch& launch) {
  const auto folder = use("memory");
  const bool unified = parents_.unified;
  if (folder.empty()) return;
  if (unified) put_setting(folder / "memory.oom.group", "1");
  if (launch.memory_bytes > 0)
    put_setting(folder / (unified ? "memory.low" : "memory.soft_limit_in_bytes"), cat(launch.memory_bytes));
  if (launch.memory_limit_bytes == 0) return;
  checked(put_setting(folder / (unified ? "memory.max" : "memory.limit_in_bytes"), cat(launch.memory_limit_bytes)),
          "limit the pod's memory");
  // These exist only where the kernel counts swap.
  put_setting(folder / (unified ? "memory.swap.max" : "memory.memsw.limit_in_bytes"),
              cat(unified ? 0 : launch.memory_limit_bytes));
}

void PodCgroups::share_cpu(const Launch& launch) {
  const auto folder = use("cpu");
  if (folder.empty()) return;
  // v2's weights end at 10,000, so 40 for a core keeps them in proportion from 25m to 250 cores.
  const std::int64_t weight = parents_.unified ? std::clamp<std::int64_t>(launch.cpu_millis / 25, 1, 10'000)
                                               : std::clamp<std::int64_t>(launch.cpu_millis, 2, 262'144);
  checked(put_setting(folder / (parents_.unified ? "cpu.weight" : "cpu.shares"), cat(weight)),
          "give the pod its share of cpu");
  // One that the machine cannot reach is no limit, and v1 refuses one above its parent's.
  if (launch.cpu_limit_millis == 0 || launch.cpu_limit_millis >= 1000 * sysconf(_SC_NPROCESSORS_ONLN)) return;
  // Of each 100 ms, in microseconds.
  const std::int64_t quota = std::max<std::int64_t>(1000, launch.cpu_limit_millis * 100);
  if (put_setting(folder / (parents_.unified ? "cpu.max" : "cpu.cfs_quota_us"), cat(quota)) < 0 && errno != EINVAL)
    checked(-1, "limit the pod's cpu");
}

void PodCgroups::keep_to_cores(const std::string& cpuset) {
  const auto folder = use("cpuset");
  if (folder.empty()) return;
  checked(put_setting(folder / "cpuset.cpus", cpuset), "keep the pod to the cores " + cpuset);
  // Under v1 a new cpuset has no memory nodes, and takes no process until it has.
  if (!parents_.unified) put_setting(folder / "cpuset.mems", read_file(folder.parent_path() / "cpuset.mems"));
}

bool PodCgroups::remove(bool kills) const {
  bool is_gone = true;
  for (const auto& [controller, parent] : parents_.folders) {
    const auto folder = folder_for(controller);
    if (rmdir(folder.c_str()) == 0 || errno != EBUSY) continue;
    if (kills) put_setting(folder / "cgroup.kill", "1");
    is_gone = false;
  }
  return is_gone;
}

std::vector<std::string> PodCgroups::entrances() const {
  std::vector<std::string> files;
  files.reserve(made_.size());
  // Moving one thread takes no lock on all others, and a process that is about to start a program has only one.
  for (const auto& folder : made_) files.push_back(folder / (parents_.unified ? "cgroup.procs" : "tasks"));
  return files;
}

PodMeters PodCgroups::meters() const {
  const auto file = [this](const std::string& controller, const char* v2, const char* v1) -> std::string {
    const auto folder = folder_for(controller);
    return folder.empty() ? folder : folder / (parents_.unified ? v2 : v1);
  };
  return {.cpu_file = file("cpuacct", "cpu.stat", "cpuacct.usage"),
          .memory_file = file("memory", "memory.peak", "memory.max_usage_in_bytes")};
}

MemoryKill PodCgroups::memory_kill() const {
  const auto folder = folder_for("memory");
  if (folder.empty() ||
      read_counter(folder / (parents_.unified ? "memory.events" : "memory.oom_control"), "oom_kill") <= 0)
    return MemoryKill::None;
  const bool met_its_limit =
      parents_.unified
          ? read_counter(folder / "memory.events", "oom") > 0
          : read_counter(folder / "memory.max_usage_in_bytes") >= read_counter(folder / "memory.limit_in_bytes") ||
                read_counter(folder / "memory.failcnt") > 0 || read_counter(folder / "memory.memsw.failcnt") > 0;
  return met_its_limit ? MemoryKill::ForItsLimit : MemoryKill::ForTheMachine;
}

int out_of_memory_rank(const Launch& launch) {
  if (launch.memory_limit_bytes > 0 && launch.memory_limit_bytes <= launch.memory_bytes) return 0;
  // The kernel adds what a process uses, in thousandths of the machine.
  struct sysinfo machine {};
  sysinfo(&machine);
  const double share =
      static_cast<double>(launch.memory_bytes) / static_cast<double>(machine.totalram * machine.mem_unit);
  return 1000 - static_cast<int>(std::ceil(1000 * std::min(1.0, share)));
}

}  // namespace berth::pod
