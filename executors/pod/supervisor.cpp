#include "executors/pod/supervisor.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

#include "base/remove_tree.h"
#include "base/text.h"
#include "executors/pod/device_guard.h"
#include "executors/pod/environment_file.h"
#include "executors/pod/gpu_meter.h"
#include "executors/pod/launch_codec.h"
#include "executors/pod/notices.h"
#include "executors/pod/pod_folder.h"
#include "executors/pod/pod_output.h"
#include "executors/pod/processes.h"
#include "executors/pod/rules.h"
#include "executors/pod/shortage.h"
#include "executors/pod/stop_order.h"

namespace berth::pod {
namespace {

using Steady = std::chrono::steady_clock;
using Role = Program::Role;

Descriptor watch_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int each : {SIGCHLD, SIGPWR, SIGTERM}) sigaddset(&signals, each);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  // Orphans come to this process, so nothing can leave the tree below it.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  return Descriptor(checked(signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC), "watch the pod"));
}

class Supervisor {
 public:
  Supervisor(const PodFolder& folder, Orders orders)
      : folder_(folder),
        orders_(std::move(orders)),
        launch_(orders_.launch),
        output_(folder, orders_.log_limit_bytes, user_) {}

  void run(const Descriptor& record) {
    folder_.record_share(launch_);
    start_next();
    while (reap()) wait();
    output_.finish();

    const MemoryKill kill = cgroups_.memory_kill();
    if (kill != MemoryKill::None)
      output_.say(kill == MemoryKill::ForItsLimit ? memory_notice(launch_.memory_limit_bytes) : machine_memory_notice);
    // A script goes on after its child has been killed, and may exit with 0.
    if (kill != MemoryKill::None && code_ == 0) code_ = killed_status;
    if (!stop_cause_.empty()) output_.tell_users_file(stop_notice(stop_cause_));
    const PodUse used = final_use();
    std::ignore = cgroups_.remove();

    PodFolder::record_exit(record, {.code = code_,
                                    .out_of_memory = kill != MemoryKill::None,
                                    .machine_out_of_memory = kill == MemoryKill::ForTheMachine,
                                    .interrupted = interrupted_,
                                    .used = used});
    // Last, since it can take long. What is left, the server tries again and tells of.
    remove_tree(std::filesystem::path(orders_.scratch_folder) / temporary_folder);
  }

 private:
  [[nodiscard]] PodUse final_use() const {
    PodUse use = meters_.read();
    // The sums of what wait4() gives. Its peak is that of the largest process alone.
    rusage children{};
    getrusage(RUSAGE_CHILDREN, &children);
    const auto seconds = [](timeval time) {
      return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
    };
    if (!use.cpu_seconds) use.cpu_seconds = seconds(children.ru_utime) + seconds(children.ru_stime);
    if (!use.peak_memory_bytes) use.peak_memory_bytes = children.ru_maxrss * 1024;
    return use;
  }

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
    // Or it could not open /dev/stdout.
    for (const int end : output_.writing_ends()) user_->give(end);
  }

  [[nodiscard]] const std::string& given_to_user(const std::string& path) const {
    if (user_) user_->give(path);
    return path;
  }

  void furnish_scratch_folder() {
    const ScratchFolder scratch(orders_.scratch_folder, folder_);
    if (!launch_.script.empty()) {
      launch_.programs.back().command.front() = given_to_user(scratch.write_script(launch_.script));
    }
    if (std::ranges::any_of(launch_.programs, [](const Program& each) { return !each.directory.starts_with('/'); })) {
      work_folder_ = given_to_user(scratch.make_folder("work"));
      checked(chdir(work_folder_.c_str()), "enter " + work_folder_.string());
    }
    temporary_folder_ = given_to_user(scratch.make_folder(temporary_folder));
    // Last, since from then on the user could put links in it.
    if (user_) user_->give(scratch.path());
  }

  void prepare() {
    check_runnable(launch_);
    if (launch_.user != orders_.own_user.name) take_on_user();
    furnish_scratch_folder();
    cgroups_.make(launch_, orders_.most_processes);
    meters_.save(folder_.path());
    if (!launch_.devices.empty()) gpu_meter_.emplace(launch_.devices, orders_.own_path);
    if (launch_.umask) umask(static_cast<mode_t>(*launch_.umask));
    output_.copy_to(launch_.output_file, launch_.error_file);
    if (!launch_.environment_file.empty())
      as_user(user_, [this] { from_file_ = read_environment_file(launch_.environment_file); });
  }

  /// What a login and a shell would have set.
  [[nodiscard]] Environment shell_variables(const Program& program) const {
    const Account& account = user_ ? user_->account() : orders_.own_user;
    utsname machine{};
    uname(&machine);
    return {{"HOME", account.home},
            {"USER", account.name},
            {"LOGNAME", account.name},
            {"SHELL", account.shell},
            {"PATH", default_path},
            {"HOSTNAME", machine.nodename},
            {"PWD", program.directory.empty() ? work_folder_ : (work_folder_ / program.directory).lexically_normal()}};
  }

  Environment environment_of(const Program& program) {
    Environment environment = program.environment;
    environment.insert(from_file_.begin(), from_file_.end());
    environment.insert(launch_.base_environment.begin(), launch_.base_environment.end());
    environment.merge(shell_variables(program));
    environment[pod_folder_variable] = orders_.scratch_folder;
    environment["BERTH_TMPDIR"] = temporary_folder_;
    if (orders_.cgroups.folders.contains("devices")) renumber_visible_devices(launch_, environment);
    return environment;
  }

  void start(const Program& program) {
    const pid_t child = start_program(program, environment_of(program),
                                      {.output = output_.writing_ends(),
                                       .cgroup_entrances = cgroups_.entrances(),
                                       .user = user_,
                                       .limits = launch_.limits,
                                       .out_of_memory_rank = out_of_memory_rank(launch_)});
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
      output_.say(error.what());
      code_ = cannot_start_status;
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

  enum class Sigterm : std::uint8_t { Send, Sent };

  void stop(Sigterm sigterm = Sigterm::Send) {
    if (kill_at_) return;
    kill_at_ = Steady::now() + std::chrono::seconds(launch_.grace_seconds);
    if (code_ == 0 && next_ < launch_.programs.size()) code_ = terminated_status;
    if (sigterm == Sigterm::Send) terminate_descendants();
  }

  void take_orders() {
    std::array<char, 65536> all;
    const ssize_t count = read(control_descriptor, all.data(), all.size());
    std::istringstream lines(std::string(all.data(), static_cast<std::size_t>(std::max<ssize_t>(0, count))));
    for (std::string line; std::getline(lines, line);) {
      const Stop order = read_stop_line(line);
      if (stop_cause_.empty()) stop_cause_ = order.cause;
      const std::chrono::seconds grace(order.grace_seconds.value_or(launch_.grace_seconds));
      stop();
      kill_at_ = std::min(kill_at_.value(), Steady::now() + grace);
    }
  }

  /// The service tells of a shutdown by SIGPWR. Without it, init does, by its SIGTERM to every process. Anybody else's
  /// SIGTERM is meant for the server.
  void take_signals() {
    for (signalfd_siginfo signal{}; read(signals_.get(), &signal, sizeof signal) > 0;) {
      const bool from_init = signal.ssi_signo == SIGTERM && signal.ssi_pid == 1;
      if (kill_at_ || (signal.ssi_signo != SIGPWR && !from_init)) continue;
      interrupted_ = true;
      stop_cause_ = shutdown_cause;
      stop(from_init ? Sigterm::Sent : Sigterm::Send);
    }
  }

  /// Until the next signal is due; -1 for no limit.
  int patience_ms() {
    if (!kill_at_) return -1;
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(*kill_at_ - Steady::now()).count();
    if (left > 0) return static_cast<int>(std::min<std::int64_t>(left, 60'000));
    // Again and again, since a process can fork between being listed and being killed.
    kill_descendants();
    return 50;
  }

  void wait() {
    std::array<pollfd, 4> sources{{{control_descriptor, POLLIN, 0},
                                   {signals_.get(), POLLIN, 0},
                                   {output_.descriptor(), POLLIN, 0},
                                   {gpu_meter_ ? gpu_meter_->descriptor() : -1, POLLIN, 0}}};
    poll(sources.data(), sources.size(), patience_ms());
    if (sources[0].revents != 0) take_orders();
    if (sources[1].revents != 0) take_signals();
    if (sources[2].revents != 0) output_.copy();
    if (sources[3].revents == 0) return;
    gpu_meter_.value().update(meters_.known);
    meters_.save(folder_.path());
  }

  const PodFolder& folder_;
  Orders orders_;
  Launch& launch_;
  std::optional<Identity> user_;
  PodCgroups cgroups_{orders_.cgroups, folder_.path()};
  PodMeters meters_ = cgroups_.meters();
  std::optional<GpuMeter> gpu_meter_;
  std::string temporary_folder_;
  std::filesystem::path work_folder_;
  Environment from_file_;
  Descriptor signals_ = watch_signals();
  PodOutput output_;
  std::size_t next_ = 0;
  std::vector<pid_t> awaited_;  ///< Those whose status counts.
  std::optional<Steady::time_point> kill_at_;
  std::string stop_cause_;
  bool interrupted_ = false;
  int code_ = 0;  ///< The first that is not 0.
};

}  // namespace

int supervise() {
  Orders orders = decode(read_all(Descriptor(orders_descriptor).get(), "the orders"));
  const PodFolder folder(orders.folder);
  Supervisor supervisor(folder, std::move(orders));
  const Descriptor record = folder.mark_started();
  if (!record) return 1;
  checked(chdir("/"), "enter /");
  if (geteuid() == 0) umask(022);
  supervisor.run(record);
  return 0;
}

}  // namespace berth::pod
