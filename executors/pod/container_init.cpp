#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>

#include "base/child_process.h"
#include "base/lookup.h"
#include "executors/pod/cgroup_parents.h"
#include "executors/pod/launch_codec.h"
#include "executors/pod/processes.h"
#include "executors/pod/rules.h"
#include "executors/pod/step_host.h"

namespace berth::pod {
namespace {

using Steady = std::chrono::steady_clock;

/// The driver numbers the GPUs that the container has from 0.
void renumber_gpus(const char* variable, std::string_view kind, const std::vector<std::string>& gpus) {
  std::vector<std::size_t> numbers;
  for (const std::string& gpu : gpus) {
    if (gpu.starts_with(kind)) numbers.push_back(numbers.size());
  }
  if (!numbers.empty()) setenv(variable, join(numbers, ",").c_str(), 1);
}

/// This process has those of the image.
void set_variables(const InitOrders& orders) {
  const std::vector<std::string>& overrides = orders.container.overrides;
  for (const auto& [name, value] : orders.environment)
    setenv(name.c_str(), value.c_str(), name.starts_with("BERTH_") || contains(overrides, name) ? 1 : 0);
  // The submitter's folders are not here, and the image's may be root's.
  for (const char* name : {"HOME", "TMPDIR"}) {
    const char* folder = getenv(name);
    if (folder && !contains(overrides, name) && access(folder, W_OK) != 0)
      setenv(name, orders.environment.at("BERTH_TMPDIR").c_str(), 1);
  }
  renumber_gpus("CUDA_VISIBLE_DEVICES", "nvidia.com/", orders.container.gpus);
  renumber_gpus("ROCR_VISIBLE_DEVICES", "amd.com/", orders.container.gpus);
}

void take_place(const InitOrders& orders) {
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; ++stream) {
    const Descriptor given(init_descriptor::input + stream);
    dup2(given.get(), stream);
  }
  // Podman has made them wait.
  for (const int each : {init_descriptor::signals, init_descriptor::listener}) fcntl(each, F_SETFL, O_NONBLOCK);
  umask(static_cast<mode_t>(orders.umask));
  put_setting("/proc/self/oom_score_adj", orders.out_of_memory_rank);
  set_variables(orders);
  if (const std::string& directory = orders.container.program.directory; !directory.empty())
    checked(chdir(directory.c_str()), "enter " + directory);
  setenv("PWD", std::filesystem::current_path().c_str(), 1);
  set_soft_limits(orders.container.limits);
}

class Init {
 public:
  explicit Init(const Container& container) : container_(container) {}

  int run(const std::vector<std::string>& command) {
    take_orders();
    if (kill_at_) return terminated_status;
    if (container_.steps != StepHosting::None) command_ = start_step_host();
    if (container_.steps != StepHosting::AsTheCommand) command_ = start_command(command);
    // The kernel kills what is left when this process exits.
    while (reap() && has_keeper_ && (!status_ || Steady::now() < kill_at_)) wait();
    return status_.value_or(killed_status);
  }

 private:
  [[nodiscard]] pid_t start_step_host() const {
    Descriptor listener(init_descriptor::listener);
    const pid_t child = checked(fork(), "start the host of steps");
    if (child > 0) return child;
    _exit(host_steps(std::move(listener), {.is_main_program = container_.steps == StepHosting::AsTheCommand}));
  }

  static pid_t start_command(const std::vector<std::string>& command) {
    const pid_t child = checked(fork(), "start " + command.at(0));
    if (child > 0) return child;
    closefrom(STDERR_FILENO + 1);
    setpgid(0, 0);
    run_in_place({.command = command}, {});
  }

  void stop() {
    if (kill_at_) return;
    kill(-1, SIGTERM);
    kill_at_ = Steady::now() + std::chrono::seconds(container_.grace_seconds);
  }

  void take_orders() {
    char byte = 0;
    ssize_t count = 0;
    while ((count = read(init_descriptor::signals, &byte, 1)) > 0) {
      if (byte == stop_byte) stop();
      if (byte != stop_byte && command_ > 0) sigqueue(command_, byte, {});
    }
    has_keeper_ = count < 0;
  }

  /// Returns whether any process is left.
  bool reap() {
    int status = 0;
    pid_t child = 0;
    while ((child = waitpid(-1, &status, WNOHANG)) > 0) {
      if (child != command_) continue;
      command_ = 0;
      status_ = shell_status(status);
      stop();
    }
    return child == 0;
  }

  void wait() {
    std::array<pollfd, 2> sources{{{init_descriptor::signals, POLLIN, 0}, {signals_.get(), POLLIN, 0}}};
    poll(sources.data(), sources.size(), status_ ? 100 : -1);
    for (signalfd_siginfo signal{}; read(signals_.get(), &signal, sizeof signal) > 0;) continue;
    take_orders();
  }

  const Container& container_;
  Descriptor signals_ = watch_all_signals();
  pid_t command_ = 0;
  std::optional<int> status_;
  std::optional<Steady::time_point> kill_at_;
  bool has_keeper_ = true;
};

}  // namespace

int run_container_init(const std::vector<std::string>& words) {
  prctl(PR_SET_NAME, "berth-init");
  const InitOrders orders = decode_init_orders(read_all(Descriptor(init_descriptor::orders).get(), "the orders"));
  const std::vector<std::string>& command = orders.container.program.command;
  try {
    take_place(orders);
    return Init(orders.container).run(command.empty() ? words : command);
  } catch (const std::exception& error) {
    dprintf(STDERR_FILENO, "berth: %s\n", error.what());
    return cannot_start_status;
  }
}

}  // namespace berth::pod
