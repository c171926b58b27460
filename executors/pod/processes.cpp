#include "executors/pod/processes.h"

#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>

#include "base/argument_vector.h"
#include "base/child_process.h"
#include "base/descriptor.h"
#include "base/lookup.h"
#include "base/resource_limits.h"
#include "base/text.h"
#include "executors/pod/cgroup_parents.h"
#include "executors/pod/rules.h"
#include "executors/pod/shortage.h"

namespace berth::pod {
namespace {

constexpr int kept_descriptor = STDERR_FILENO + 1;

std::vector<pid_t> all_processes() {
  std::vector<pid_t> processes;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
    const std::string name = entry.path().filename();
    if (name.find_first_not_of("0123456789") == std::string::npos) processes.push_back(std::stoi(name));
  }
  return processes;
}

/// Empty if the process has gone.
std::string read_proc(pid_t process, const char* file) {
  std::ostringstream text;
  text << std::ifstream(formatted("/proc/{}/{}", process, file)).rdbuf();
  return text.str();
}

struct Process {
  pid_t id = 0;
  pid_t parent = 0;
  pid_t top = 0;           ///< The child of this process that it is, or descends from.
  bool is_halted = false;  ///< Stopped or dead, so it cannot fork.
};

/// Each after its parent.
std::vector<Process> descendants(const std::vector<pid_t>& not_below = {}) {
  std::multimap<pid_t, Process> children;
  for (const pid_t process : all_processes()) {
    const std::string stat = read_proc(process, "stat");
    std::istringstream after_name(stat.substr(stat.rfind(')') + 1));
    char state = 0;
    pid_t parent = 0;
    after_name >> state >> parent;
    children.emplace(parent, Process{.id = process,
                                     .parent = parent,
                                     .is_halted = std::string_view("TtZX").find(state) != std::string_view::npos});
  }
  std::vector<Process> found{{getpid()}};
  for (std::size_t next = 0; next < found.size(); ++next) {
    if (contains(not_below, found[next].id)) continue;
    while (const auto child = children.extract(found[next].id)) {
      child.mapped().top = next == 0 ? child.mapped().id : found[next].top;
      found.push_back(child.mapped());
    }
  }
  found.erase(found.begin());
  return found;
}

/// Stops them until two lists in a row show the same ones halted, since a list misses what is forked while it is made.
/// One that waits for a disk may not halt, so the patience is short.
std::vector<Process> freeze_descendants(const std::vector<pid_t>& not_below) {
  const auto give_up_at = std::chrono::steady_clock::now() + std::chrono::milliseconds(250);
  for (std::vector<Process> before;;) {
    std::vector<Process> now = descendants(not_below);
    for (const Process& each : now) kill(each.id, SIGSTOP);
    const bool is_frozen = std::ranges::all_of(before, &Process::is_halted) &&
                           std::ranges::equal(before, now, {}, &Process::id, &Process::id);
    if (is_frozen || (!before.empty() && std::chrono::steady_clock::now() > give_up_at)) return now;
    before = std::move(now);
  }
}

[[noreturn]] void give_up(const std::string& what) {
  const int cause = errno;
  dprintf(STDERR_FILENO, "berth: %s: %m\n", what.c_str());
  _exit(cause == EACCES ? not_executable_status : cannot_start_status);
}

/// In a new child. What it still has of this process is its stdin and `kept`.
void enter_pod(const Environment& environment, const Surroundings& surroundings, int kept) {
  const auto& [output, cgroup_entrances, user, limits, out_of_memory_rank, input_file] = surroundings;
  dup2(output[0], STDOUT_FILENO);
  dup2(output[1], STDERR_FILENO);
  if (kept >= 0) dup2(kept, kept_descriptor);
  closefrom(kept >= 0 ? kept_descriptor + 1 : kept_descriptor);
  for (const std::string& entrance : cgroup_entrances) {
    if (put_setting(entrance, "0") < 0) give_up("cannot join " + entrance);
  }
  // Or it would be as well protected as the server.
  put_setting("/proc/self/oom_score_adj", cat(out_of_memory_rank));
  if (user && !user->assume()) give_up("cannot become " + user->account().name);
  if (!input_file.empty() && !std::freopen(input_file.c_str(), "r", stdin)) give_up("cannot read " + input_file);
  setpgid(0, 0);
  set_environment(environment);
}

void settle_in(const std::string& directory, const SoftLimits& limits) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (!directory.empty() && chdir(directory.c_str()) != 0) give_up("cannot enter " + directory);
  set_soft_limits(limits);
}

}  // namespace

void set_soft_limits(const SoftLimits& limits) {
  for (const auto& [name, resource] : resource_limits) {
    const auto wanted = limits.find(std::string(name));
    rlimit limit{};
    if (wanted == limits.end() || getrlimit(resource, &limit) != 0) continue;
    limit.rlim_cur = std::min(static_cast<rlim_t>(wanted->second), limit.rlim_max);
    setrlimit(resource, &limit);
  }
}

Descriptor watch_all_signals() {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, nullptr);
  return Descriptor(checked(signalfd(-1, &all, SFD_NONBLOCK | SFD_CLOEXEC), "watch for signals"));
}

void run_in_place(Program program, const SoftLimits& limits) {
  const auto words = argument_vector(program.command);
  settle_in(program.directory, limits);
  for (const int ignored : {SIGPIPE, SIGXFSZ, SIGINT, SIGQUIT, SIGHUP}) signal(ignored, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  execvp(words[0], words.data());
  give_up("cannot run " + program.command[0]);
}

pid_t start_program(const Program& program, const Environment& environment, const Surroundings& surroundings) {
  const pid_t child = checked(outwaiting_shortage(fork), "start " + program.command.at(0));
  if (child > 0) return child;
  enter_pod(environment, surroundings, -1);
  run_in_place(program, surroundings.limits);
}

pid_t start_function(const Program& program, const Environment& environment, const Surroundings& surroundings,
                     const Descriptor& kept, const std::function<int(Descriptor)>& function) {
  const pid_t child = checked(fork(), "start a process");
  if (child > 0) return child;
  enter_pod(environment, surroundings, kept.get());
  settle_in(program.directory, surroundings.limits);
  try {
    _exit(function(Descriptor(kept ? kept_descriptor : -1)));
  } catch (const std::exception& error) {
    dprintf(STDERR_FILENO, "berth: %s\n", error.what());
  }
  _exit(cannot_start_status);
}

pid_t start_tool(const std::vector<std::string>& command, const Environment& environment,
                 std::vector<int> descriptors) {
  const pid_t child = checked(fork(), "start " + command.at(0));
  if (child > 0) return child;
  const auto count = static_cast<int>(descriptors.size());
  // First out of each other's way.
  for (int& each : descriptors) each = fcntl(each, F_DUPFD, count);
  for (int number = 0; number < count; ++number) dup2(descriptors[static_cast<std::size_t>(number)], number);
  closefrom(count);
  setpgid(0, 0);
  set_environment(environment);
  run_in_place({.command = command, .directory = "/"}, {});
}

std::optional<pid_t> child_named(const std::string& name) {
  for (const Process& each : descendants()) {
    if (each.parent == getpid() && read_proc(each.id, "comm") == name + "\n") return each.id;
  }
  return std::nullopt;
}

void kill_descendants() {
  for (const Process& each : descendants()) kill(each.id, SIGKILL);
}

void terminate_descendants(const std::vector<pid_t>& keepers, const std::function<bool(pid_t)>& is_meant) {
  std::vector<Process> frozen = freeze_descendants(keepers);
  for (const Process& each : frozen) {
    if (is_meant(each.top)) kill(each.id, SIGTERM);
  }
  // Children first, so that no parent finds one stopped.
  std::ranges::reverse(frozen);
  for (const Process& each : frozen) kill(each.id, SIGCONT);
}

void kill_marked_processes(const std::vector<std::string>& folders) {
  for (const pid_t process : all_processes()) {
    const std::string variables = read_proc(process, "environ");
    const auto is_marked = [&](const std::string& folder) {
      return variables.find(cat(pod_folder_variable, '=', folder, '\0')) != std::string::npos;
    };
    if (process != getpid() && std::ranges::any_of(folders, is_marked)) kill(process, SIGKILL);
  }
}

PodUse use_in(const rusage& sums) {
  const auto seconds = [](timeval time) {
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
  };
  return {.cpu_seconds = seconds(sums.ru_utime) + seconds(sums.ru_stime), .peak_memory_bytes = sums.ru_maxrss * 1024};
}

}  // namespace berth::pod
