#include "executors/local/supervisor.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

#include "executors/local/environment_file.h"
#include "executors/local/launch_codec.h"
#include "executors/local/log_file.h"
#include "executors/local/pod_folder.h"
#include "executors/local/processes.h"
#include "executors/local/shortage.h"

namespace berth::local {
namespace {

using Steady = std::chrono::steady_clock;
using Role = Program::Role;

constexpr int cannot_start = 127;
constexpr int terminated = 128 + SIGTERM;

Descriptor watch_children() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  // Orphans come to this process, so nothing can leave the tree below it.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  return Descriptor(checked(signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC), "watch the pod"));
}

class Supervisor {
 public:
  Supervisor(const PodFolder& folder, Orders orders)
      : folder_(folder),
        launch_(std::move(orders.launch)),
        cgroup_parents_(std::move(orders.cgroups)),
        own_user_(std::move(orders.own_user)),
        output_(folder.output(), orders.log_limit_bytes),
        errors_(folder.errors(), orders.log_limit_bytes) {}

  void run(const Descriptor& record) {
    start_next();
    while (reap()) wait();
    while (output_.copy() || errors_.copy()) continue;
    const bool out_of_memory = code_ != 0 && cgroups_ && cgroups_->ran_out_of_memory();
    if (out_of_memory)
      errors_.say("killed for exceeding its memory limit of " + std::to_string(launch_.memory_limit_bytes) + " bytes");
    cgroups_.reset();
    PodFolder::record_exit(record, code_, out_of_memory);
  }

 private:
  /// As a system call would, it returns -1 if there is no process or descriptor to ask with.
  int look_up_user() {
    try {
      user_.emplace(launch_.user);
      return 0;
    } catch (const Error& error) {
      if (error.code() != Error::Code::Unavailable) throw;
      errno = EAGAIN;
      return -1;
    }
  }

  void take_on_user() {
    checked(outwaiting_shortage([this] { return look_up_user(); }), "look up " + launch_.user);
    const Account& account = user_->account();
    launch_.base_environment.insert({{"HOME", account.home}, {"USER", account.name}, {"LOGNAME", account.name}});
    // Or it could not open /dev/stdout.
    user_->give(output_.writing_end());
    user_->give(errors_.writing_end());
  }

  void as_user(const std::function<void()>& work) const { user_ ? user_->lend(work) : work(); }

  void enter_work_folder() const {
    const std::string path = folder_.path() / "work";
    checked(outwaiting_shortage([&] { return mkdir(path.c_str(), 0700); }), "create " + path);
    checked(chdir(path.c_str()), "enter " + path);
    if (user_) user_->give(path);
  }

  void prepare() {
    if (launch_.programs.empty()) throw Error(Error::Code::Invalid, "the pod has no container");
    if (launch_.user != own_user_) take_on_user();
    as_user([this] {
      output_.copy_to(launch_.output_file);
      errors_.copy_to(launch_.error_file);
      if (!launch_.environment_file.empty()) from_file_ = read_environment_file(launch_.environment_file);
    });
    if (!launch_.script.empty()) {
      if (launch_.programs.back().command.empty())
        throw Error(Error::Code::Invalid, "a script needs a command to stand in for");
      const std::string& script = launch_.programs.back().command.front() = folder_.write_script(launch_.script);
      if (user_) user_->give(script);
    }
    if (std::ranges::any_of(launch_.programs, [](const Program& each) { return !each.directory.starts_with('/'); }))
      enter_work_folder();
    const std::string name = "berth-" + std::to_string(std::hash<std::string>()(folder_.path()));
    cgroups_.emplace(cgroup_parents_, name, launch_.memory_limit_bytes, launch_.cpuset);
  }

  Environment environment_of(const Program& program) {
    Environment environment = program.environment;
    environment.insert(from_file_.begin(), from_file_.end());
    environment.insert(launch_.base_environment.begin(), launch_.base_environment.end());
    environment.emplace("PATH", "/usr/local/bin:/usr/bin:/bin");
    environment[pod_folder_variable] = folder_.path();
    return environment;
  }

  void start(const Program& program) {
    if (program.command.empty()) {
      throw Error(Error::Code::Invalid,
                  "container " + program.name + " has no command, and the local executor does not use its image");
    }
    const pid_t child = start_program(program, environment_of(program), output_.writing_end(), errors_.writing_end(),
                                      cgroups_->entrances(), user_);
    if (program.role != Role::Sidecar) awaited_.push_back(child);
  }

  /// Starts programs up to the next one that has to finish first.
  void start_next() {
    try {
      if (next_ == 0) prepare();
      while (next_ < launch_.programs.size()) {
        const Program& program = launch_.programs[next_++];
        start(program);
        if (program.role == Role::Init) return;
      }
    } catch (const Error& error) {
      errors_.say(error.what());
      code_ = cannot_start;
      stop();
    }
  }

  /// Returns whether any process is left.
  bool reap() {
    for (;;) {
      int status = 0;
      const pid_t child = waitpid(-1, &status, WNOHANG);
      if (child < 0) return false;
      if (child == 0) break;
      if (std::erase(awaited_, child) == 0) continue;
      if (code_ == 0) code_ = exit_code(status);
      if (code_ == 0 && awaited_.empty() && !kill_at_) start_next();
    }
    if (code_ != 0 || awaited_.empty()) stop();
    return true;
  }

  void stop() {
    if (kill_at_) return;
    kill_at_ = Steady::now() + std::chrono::seconds(launch_.grace_seconds);
    if (code_ == 0 && next_ < launch_.programs.size()) code_ = terminated;
    signal_descendants(SIGTERM);
    signal_descendants(SIGCONT);
  }

  /// Until the next signal is due; -1 for no limit.
  int patience_ms() {
    if (!kill_at_) return -1;
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(*kill_at_ - Steady::now()).count();
    if (left > 0) return static_cast<int>(std::min<std::int64_t>(left, 60'000));
    // Again and again, since a process can fork between being listed and being killed.
    signal_descendants(SIGKILL);
    return 50;
  }

  void wait() {
    std::array<pollfd, 4> sources{{{control_descriptor, POLLIN, 0},
                                   {children_.get(), POLLIN, 0},
                                   {output_.reading_end(), POLLIN, 0},
                                   {errors_.reading_end(), POLLIN, 0}}};
    poll(sources.data(), sources.size(), patience_ms());
    signalfd_siginfo unused{};
    if (sources[0].revents != 0 && read(control_descriptor, &unused, sizeof unused) > 0) stop();
    while (read(children_.get(), &unused, sizeof unused) > 0) continue;
    if (sources[2].revents != 0) output_.copy();
    if (sources[3].revents != 0) errors_.copy();
  }

  const PodFolder& folder_;
  Launch launch_;
  CgroupParents cgroup_parents_;
  std::string own_user_;
  std::optional<Identity> user_;
  std::optional<PodCgroups> cgroups_;
  Environment from_file_;
  Descriptor children_ = watch_children();
  LogFile output_;
  LogFile errors_;
  std::size_t next_ = 0;
  std::vector<pid_t> awaited_;  ///< Those whose status counts.
  std::optional<Steady::time_point> kill_at_;
  int code_ = 0;  ///< The first that is not 0.
};

}  // namespace

int supervise() {
  Orders orders = decode(read_all(Descriptor(orders_descriptor).get(), "the orders"));
  const PodFolder folder(orders.folder);
  Supervisor supervisor(folder, std::move(orders));
  const Descriptor record = folder.mark_started();
  if (!record) return 1;
  checked(chdir(folder.path().c_str()), "enter " + folder.path().string());
  if (geteuid() == 0) umask(022);
  supervisor.run(record);
  return 0;
}

}  // namespace berth::local
