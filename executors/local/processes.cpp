#include "executors/local/processes.h"

#include <berth/argument_vector.h>
#include <berth/descriptor.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>

#include "executors/local/shortage.h"

namespace berth::local {
namespace {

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
  text << std::ifstream("/proc/" + std::to_string(process) + "/" + file).rdbuf();
  return text.str();
}

pid_t parent_of(pid_t process) {
  const std::string stat = read_proc(process, "stat");
  std::istringstream after_name(stat.substr(stat.rfind(')') + 1));
  char state = 0;
  pid_t parent = 0;
  after_name >> state >> parent;
  return parent;
}

[[noreturn]] void give_up(const std::string& what) {
  const int cause = errno;
  dprintf(STDERR_FILENO, "berth: %s: %m\n", what.c_str());
  _exit(cause == EACCES ? 126 : 127);
}

[[noreturn]] void become(Program program, const Environment& environment) {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  for (const int ignored : {SIGPIPE, SIGXFSZ}) signal(ignored, SIG_DFL);
  clearenv();
  for (const auto& [name, value] : environment) setenv(name.c_str(), value.c_str(), 1);
  if (!program.directory.empty() && chdir(program.directory.c_str()) != 0) give_up("cannot enter " + program.directory);

  const auto words = argument_vector(program.command);
  execvp(words[0], words.data());
  give_up("cannot run " + program.command[0]);
}

}  // namespace

pid_t start_program(const Program& program, const Environment& environment, int output, int errors,
                    const std::vector<std::string>& cgroup_entrances, const std::optional<Identity>& user) {
  const pid_t child = checked(outwaiting_shortage(fork), "start " + program.command.at(0));
  if (child > 0) return child;
  dup2(output, STDOUT_FILENO);
  dup2(errors, STDERR_FILENO);
  closefrom(STDERR_FILENO + 1);
  for (const std::string& entrance : cgroup_entrances) {
    if (write(open(entrance.c_str(), O_WRONLY | O_CLOEXEC), "0", 1) < 0) give_up("cannot join " + entrance);
  }
  if (user && !user->assume()) give_up("cannot become " + user->account().name);
  become(program, environment);
}

void signal_descendants(int signal) {
  std::multimap<pid_t, pid_t> children;
  for (const pid_t process : all_processes()) children.emplace(parent_of(process), process);
  for (std::vector<pid_t> parents{getpid()}; !parents.empty();) {
    const auto child = children.extract(parents.back());
    if (child) {
      kill(parents.emplace_back(child.mapped()), signal);
    } else {
      parents.pop_back();
    }
  }
}

void kill_strays(const std::string& pod_folder) {
  const std::string entry = std::string(pod_folder_variable) + "=" + pod_folder + '\0';
  for (const pid_t process : all_processes()) {
    if (process != getpid() && read_proc(process, "environ").find(entry) != std::string::npos) kill(process, SIGKILL);
  }
}

int exit_code(int wait_status) {
  return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 128 + WTERMSIG(wait_status);
}

}  // namespace berth::local
