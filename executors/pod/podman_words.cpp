#include "executors/pod/podman_words.h"

#include <sys/resource.h>

#include <boost/algorithm/string/replace.hpp>
#include <filesystem>

namespace berth::pod {
namespace {

using Words = std::vector<std::string>;

/// Podman reads it as a line of CSV.
std::string mount_flag(const Mount& mount) {
  const auto field = [](const char* key, const std::string& path) {
    return formatted("\"{}={}\"", key, boost::replace_all_copy(path, "\"", "\"\""));
  };
  return formatted("--mount=type=bind,{},{}{}", field("src", mount.source), field("dst", mount.target),
                   mount.read_only ? ",ro=true" : "");
}

/// Or root's podman would ask for more than this process may have.
std::string limit_flag(const char* name, int resource) {
  rlimit limit{};
  getrlimit(resource, &limit);
  return formatted("--ulimit={}={}:{}", name, static_cast<std::int64_t>(limit.rlim_cur),
                   static_cast<std::int64_t>(limit.rlim_max));
}

}  // namespace

Words podman_command(const Words& words) {
  // With systemd as its manager, podman would move itself out of the pod's cgroup.
  Words command{"podman", "--log-level=error", "--cgroup-manager=cgroupfs"};
  command.insert(command.end(), words.begin(), words.end());
  return command;
}

Words podman_run_words(const Container& container, const std::string& name, const std::string& berth_program,
                       const std::vector<Mount>& mounts) {
  const int last_descriptor = init_descriptor::listener - (container.steps == StepHosting::None ? 1 : 0);
  Words words{"run", "--detach", "--rm", "--quiet", "--name=" + name,
              // The pod has a cgroup, logs and a life of its own.
              "--cgroups=disabled", "--log-driver=none", "--no-healthcheck", "--systemd=false", "--sdnotify=ignore",
              "--network=host", "--uts=host", limit_flag("nofile", RLIMIT_NOFILE), limit_flag("nproc", RLIMIT_NPROC),
              "--security-opt=no-new-privileges", "--security-opt=label=disable",
              formatted("--user={}:{}", geteuid(), getegid()),
              // CUDA's images ask NVIDIA's older hook for every GPU.
              "--env=NVIDIA_VISIBLE_DEVICES=void", "--init", "--init-path=" + berth_program,
              cat("--preserve-fds=", last_descriptor - STDERR_FILENO)};
  if (geteuid() != 0) words.insert(words.end(), {"--userns=keep-id", "--group-add=keep-groups"});
  for (const std::string& gpu : container.gpus) words.push_back("--device=" + gpu);
  std::map<std::filesystem::path, const Mount*> by_target;
  for (const Mount& mount : mounts) by_target[(std::filesystem::path(mount.target) / "").lexically_normal()] = &mount;
  for (const auto& [target, mount] : by_target) words.push_back(mount_flag(*mount));
  // The init has the command, and takes no notice of this one.
  if (!container.program.command.empty()) words.emplace_back("--entrypoint=berth");
  words.insert(words.end(), {"--", container.program.image});
  words.insert(words.end(), container.program.arguments.begin(), container.program.arguments.end());
  return words;
}

}  // namespace berth::pod
