#include "executors/pod/pod_setup.h"

#include <sys/utsname.h>

#include "base/job_variables.h"
#include "executors/pod/device_guard.h"
#include "executors/pod/environment_file.h"
#include "executors/pod/notices.h"
#include "executors/pod/processes.h"
#include "executors/pod/rules.h"
#include "executors/pod/shortage.h"

namespace berth::pod {

void PodSetup::look_up_user() {
  // As a system call would, it returns -1 if there is no process or descriptor to ask with.
  const auto look_up = [this] {
    try {
      user_.emplace(launch_.user);
      return 0;
    } catch (const Error& error) {
      if (error.code() != Error::Code::Unavailable) throw;
      errno = EAGAIN;
      return -1;
    }
  };
  if (launch_.user != orders_.own_user.name) checked(outwaiting_shortage(look_up), "look up " + launch_.user);
}

const std::string& PodSetup::given_to_user(const std::string& path) const {
  if (user_) user_->give(path);
  return path;
}

void PodSetup::furnish_scratch_folder() {
  const ScratchFolder scratch(orders_.scratch_folder, folder_);
  if (!launch_.script.empty())
    launch_.programs.back().command.front() = given_to_user(scratch.write_file("script", launch_.script));
  for (const auto& [name, text] : launch_.file_variables)
    file_paths_[name] = given_to_user(scratch.write_file(name, text));
  if (std::ranges::any_of(launch_.programs, [](const Program& each) { return !each.directory.starts_with('/'); })) {
    work_folder_ = given_to_user(scratch.make_folder("work"));
    checked(chdir(work_folder_.c_str()), "enter " + work_folder_.string());
  }
  if (std::ranges::any_of(launch_.programs, has_image)) std::ignore = scratch.write_file(containers_marker, "");
  temporary_folder_ = given_to_user(scratch.make_folder(temporary_folder));
  // Last, since from then on the user could put links in it.
  if (user_) user_->give(scratch.path());
}

void PodSetup::read_environment_file() {
  if (!launch_.environment_file.empty())
    as_user(user_, [this] { from_file_ = pod::read_environment_file(launch_.environment_file); });
}

std::optional<std::string> PodSetup::fall_back_to_another_directory() {
  if (launch_.fallback_directory.empty()) return std::nullopt;
  std::string& directory = launch_.programs.back().directory;
  bool can_enter = false;
  as_user(user_, [&] {
    can_enter = Descriptor(open((directory + "/.").c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)).get() >= 0;
  });
  if (can_enter) return std::nullopt;
  return fallback_notice(std::exchange(directory, launch_.fallback_directory), launch_.fallback_directory);
}

/// What a login and a shell would have set.
Environment PodSetup::shell_variables(const Program& program) const {
  utsname machine{};
  uname(&machine);
  return {{"HOME", account().home},
          {"USER", account().name},
          {"LOGNAME", account().name},
          {"SHELL", account().shell},
          {"PATH", default_path},
          {"HOSTNAME", machine.nodename},
          {"PWD", program.directory.empty() ? work_folder_ : (work_folder_ / program.directory).lexically_normal()}};
}

Environment PodSetup::environment_of(const Program& program) const {
  Environment environment = program.environment;
  for (const Environment* below : {&from_file_, &std::as_const(launch_).base_environment, &file_paths_})
    environment.insert(below->begin(), below->end());
  environment.merge(shell_variables(program));
  environment[pod_folder_variable] = orders_.scratch_folder;
  environment["BERTH_TMPDIR"] = temporary_folder_;
  if (!orders_.berth_program.empty()) environment[program_variable] = orders_.berth_program;
  if (orders_.cgroups.folders.contains("devices")) renumber_visible_devices(launch_, environment);
  return environment;
}

Container PodSetup::container_for(const Program& program) const {
  Container container = container_of(launch_, program);
  for (const auto& [name, value] : from_file_) container.overrides.push_back(name);
  return container;
}

ContainerHost PodSetup::container_host() const {
  return {.home = account().home,
          .path = orders_.own_path,
          .berth_program = orders_.berth_program,
          .folders = {orders_.scratch_folder}};
}

}  // namespace berth::pod
