#include "executors/pod/supervisor.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

#include <future>
#include "base/child_process.h"
#include "base/lookup.h"
#include "base/remove_tree.h"
#include "base/text.h"
#include "executors/pod/control_line.h"
#include "executors/pod/gpu_meter.h"
#include "executors/pod/launch_codec.h"
#include "executors/pod/notices.h"
#include "executors/pod/pod_folder.h"
#include "executors/pod/pod_output.h"
#include "executors/pod/pod_setup.h"
#include "executors/pod/processes.h"
#include "executors/pod/rules.h"
#include "executors/pod/sidecars.h"
#include "executors/pod/step_host.h"

namespace berth::pod {
namespace {

using Steady = std::chrono::steady_clock;
using Role = Program::Role;

constexpr std::chrono::seconds longest_removal(60);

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
        output_(folder, orders_.log_limit_bytes, setup_.user()) {}

  void run(const Descriptor& record) {
    // The disk works while the pod is prepared.
    start_is_synced_ =
        std::async(std::launch::async | std::launch::deferred, [&] { return folder_.sync_start(record); });
    start_next();
    // Only others read these, so the pod need not wait for them.
    folder_.record_share(launch_);
    meters_.save(folder_.path());
    while (reap()) wait();
    if (has_lost_a_keeper_) remove_left_containers();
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
    unlink((folder_.path() / steps_socket).c_str());
    const std::filesystem::path temporary = std::filesystem::path(orders_.scratch_folder) / temporary_folder;
    // This tells the server, which keeps its own record and so need not wait for the disk to have this one.
    if (rmdir(temporary.c_str()) == 0) close(control_descriptor);
    fdatasync(record.get());
    // Last, since it can take long. What is left, the server tries again and tells of.
    remove_tree(temporary);
  }

 private:
  [[nodiscard]] PodUse final_use() const {
    PodUse use = meters_.read();
    rusage children{};
    getrusage(RUSAGE_CHILDREN, &children);
    if (!use.cpu_seconds) use.cpu_seconds = use_in(children).cpu_seconds;
    if (!use.peak_memory_bytes) use.peak_memory_bytes = use_in(children).peak_memory_bytes;
    return use;
  }

  void prepare() {
    check_runnable(launch_);
    setup_.look_up_user();
    // Or it could not open /dev/stdout.
    for (const int end : output_.writing_ends()) {
      if (setup_.user()) setup_.user()->give(end);
    }
    // These first, since they do not compete for the disk.
    cgroups_.make(launch_, orders_.most_processes);
    setup_.furnish_scratch_folder();
    // The server finds no exit, and takes the pod for lost.
    if (!start_is_synced_.get()) _exit(1);
    if (!launch_.devices.empty()) gpu_meter_.emplace(launch_.devices, orders_.own_path);
    if (launch_.umask) umask(static_cast<mode_t>(*launch_.umask));
    output_.copy_to(launch_);
    setup_.read_environment_file();
    if (const auto notice = setup_.fall_back_to_another_directory()) output_.say(*notice);
  }

  [[nodiscard]] Surroundings surroundings(const SoftLimits& limits, const std::string& input_file = "") const {
    return {.output = output_.writing_ends(),
            .cgroup_entrances = cgroups_.entrances(),
            .user = setup_.user(),
            .limits = limits,
            .out_of_memory_rank = out_of_memory_rank(launch_),
            .input_file = input_file};
  }

  pid_t start_step_host(const Program& program, bool is_main_program) {
    return step_host_ = start_function(program, setup_.environment_of(program), surroundings(launch_.limits),
                                       listen_for_steps(folder_.path()), [&](Descriptor listener) {
                                         prctl(PR_SET_NAME, "berth-steps");
                                         return host_steps(std::move(listener), {.is_main_program = is_main_program});
                                       });
  }

  /// Podman is spared the soft limits, which are for the command.
  pid_t start_keeper(const Program& program, const std::string& input_file, const Descriptor& listener,
                     const std::function<int(Descriptor)>& work) {
    const SoftLimits none;
    return start_function({}, setup_.environment_of(program), surroundings(none, input_file), listener, work);
  }

  pid_t start_container(const Program& program, const std::string& input_file) {
    const Container container = setup_.container_for(program);
    const bool hosts_steps = container.steps != StepHosting::None;
    return keepers_.emplace_back(start_keeper(
        program, input_file, hosts_steps ? listen_for_steps(folder_.path()) : Descriptor(),
        [&](const Descriptor& listener) { return keep_container(container, setup_.container_host(), listener); }));
  }

  void remove_left_containers() {
    kill_at_ = Steady::now() + longest_removal;
    try {
      start_keeper(launch_.programs.back(), "", Descriptor(), [this](const Descriptor& /*none*/) {
        remove_containers(launch_.programs.size(), setup_.container_host());
        return 0;
      });
    } catch (const Error& error) {
      output_.say(error.what());
    }
    while (reap()) wait();
  }

  void start(const Program& program) {
    const bool is_last = &program == &launch_.programs.back();
    const std::string input_file = is_last ? launch_.input_file : "";
    const pid_t child =
        has_image(program) ? start_container(program, input_file)
        : is_last && launch_.interaction != Interaction::None
            ? start_step_host(program, true)
            : start_program(program, setup_.environment_of(program), surroundings(launch_.limits, input_file));
    program.role == Role::Sidecar ? sidecars_.started(program, child) : awaited_.push_back(child);
  }

  /// Returns the time until the next is due; -1 if none is.
  int restart_sidecars() {
    while (const auto next = sidecars_.next_due()) {
      const auto left = std::chrono::ceil<std::chrono::milliseconds>(next->first - Steady::now());
      if (left.count() > 0) return static_cast<int>(left.count());
      try {
        start(*next->second);
      } catch (const Error& error) {
        output_.say(error.what());
        return 1000;
      }
    }
    return -1;
  }

  void stop_next_sidecar() {
    if (const auto next = awaited_.empty() && !terminate_at_ ? sidecars_.next_to_stop() : std::nullopt)
      terminate_descendants(keepers_, [&](pid_t child) { return child == *next; });
  }

  void open_for_steps() {
    if (step_host_ != 0 || kill_at_ || launch_.interaction != Interaction::None) return;
    const Program* main = find_by(launch_.programs, &Program::role, Role::Main);
    try {
      // A container has a host from its start.
      if (main && !has_image(*main)) start_step_host(*main, false);
    } catch (const Error&) {
      // The server asks again.
    }
  }

  void signal_programs(int signal) const {
    for (const pid_t child : awaited_) sigqueue(child, signal, {});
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
      if (child == step_host_) step_host_ = 0;
      if (std::erase(keepers_, child) > 0 && WIFSIGNALED(status)) has_lost_a_keeper_ = true;
      if (const Program* sidecar = sidecars_.ended(child); sidecar && !kill_at_) {
        // As in a container, what it has left behind goes with it.
        kill(-child, SIGKILL);
        output_.say(sidecar_notice(sidecar->name));
      }
      if (std::erase(awaited_, child) == 0) continue;
      if (code_ == 0) code_ = shell_status(status);
      if (code_ == 0 && awaited_.empty() && !kill_at_) start_next();
    }
    if (code_ != 0 || awaited_.empty()) stop();
    stop_next_sidecar();
    return true;
  }

  enum class Sigterm : std::uint8_t { Send, Sent, Later };

  void stop(Sigterm sigterm = Sigterm::Send) {
    if (sigterm == Sigterm::Send && (std::exchange(terminate_at_, std::nullopt) || !kill_at_))
      terminate_descendants(keepers_, [this](pid_t child) { return !sidecars_.has(child); });
    if (kill_at_) return;
    kill_at_ = Steady::now() + std::chrono::seconds(launch_.grace_seconds);
    if (code_ == 0 && next_ < launch_.programs.size()) code_ = terminated_status;
  }

  void take_order(const ControlLine& line) {
    if (line.kind == ControlLine::Kind::HostSteps) return open_for_steps();
    if (line.kind == ControlLine::Kind::Signal) return signal_programs(static_cast<int>(line.number));
    if (line.kind == ControlLine::Kind::Warn) {
      if (kill_at_) return;
      signal_programs(static_cast<int>(line.number));
      terminate_at_ = Steady::now() + std::chrono::milliseconds(parse_integer(line.text).value_or(0));
      return stop(Sigterm::Later);
    }
    if (stop_cause_.empty()) stop_cause_ = line.text;
    stop(terminate_at_ ? Sigterm::Later : Sigterm::Send);
    kill_at_ = std::min(kill_at_.value(),
                        Steady::now() + std::chrono::seconds(line.number < 0 ? launch_.grace_seconds : line.number));
  }

  void take_orders() {
    std::array<char, 65536> all;
    const ssize_t count = read(control_descriptor, all.data(), all.size());
    std::istringstream lines(std::string(all.data(), static_cast<std::size_t>(std::max<ssize_t>(0, count))));
    for (std::string line; std::getline(lines, line);) take_order(ControlLine::read(line));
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
    if (!kill_at_) return restart_sidecars();
    if (terminate_at_ && *terminate_at_ <= Steady::now()) stop();
    const auto next = std::min(*kill_at_, terminate_at_.value_or(*kill_at_));
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(next - Steady::now()).count();
    if (*kill_at_ > Steady::now()) return static_cast<int>(std::clamp<std::int64_t>(left, 0, 60'000));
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
  PodSetup setup_{folder_, orders_};
  PodCgroups cgroups_{orders_.cgroups, folder_.path()};
  PodMeters meters_ = cgroups_.meters();
  std::optional<GpuMeter> gpu_meter_;

  Descriptor signals_ = watch_signals();
  PodOutput output_;
  std::future<bool> start_is_synced_;
  std::size_t next_ = 0;
  std::vector<pid_t> awaited_;  ///< Those whose status counts.
  std::vector<pid_t> keepers_;
  Sidecars sidecars_;
  bool has_lost_a_keeper_ = false;
  std::optional<Steady::time_point> kill_at_;
  std::optional<Steady::time_point> terminate_at_;  ///< While a warning has its time.
  pid_t step_host_ = 0;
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
