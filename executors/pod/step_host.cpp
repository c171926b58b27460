#include "executors/pod/step_host.h"

#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <csignal>
#include <list>

#include "base/child_process.h"
#include "base/lookup.h"
#include "base/unix_socket.h"
#include "executors/pod/processes.h"
#include "executors/pod/rules.h"
#include "executors/pod/step.h"

namespace berth::pod {
namespace {

/// How long the pod's end waits for clients to fetch the last output of its steps.
constexpr std::chrono::seconds last_call(5);

class StepHost {
 public:
  StepHost(Descriptor listener, HostOptions options) : listener_(std::move(listener)), options_(options) {}

  int run() {
    while (!is_over()) {
      wait();
      take_signals();
      take_callers();
      for (auto& [number, step] : steps_) step.advance();
      retire_steps();
    }
    return !options_.is_main_program ? 0 : main_status_.value_or(terminated_status);
  }

 private:
  /// A connection that has not said yet which step it is for, or that is being refused.
  struct Caller {
    FrameSocket socket;
    std::optional<Frame> open;
    bool is_answered = false;
  };

  [[nodiscard]] bool is_over() const {
    return is_closing_ &&
           (steps_.empty() || Step::Steady::now() >= leave_at_.value_or(Step::Steady::time_point::max()));
  }

  void wait() {
    std::vector<pollfd> sources{{signals_.get(), POLLIN, 0}, {listener_.get(), POLLIN, 0}};
    auto until = leave_at_;
    for (const Caller& caller : callers_) sources.push_back(caller.socket.awaited());
    for (const auto& [number, step] : steps_) {
      step.await(sources);
      if (const auto deadline = step.deadline()) until = std::min(*deadline, until.value_or(*deadline));
    }
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(until.value_or(Step::Steady::now()) - Step::Steady::now());
    poll(sources.data(), sources.size(), until ? static_cast<int>(std::max<std::int64_t>(0, left.count())) : -1);
  }

  void take_signals() {
    for (signalfd_siginfo signal{}; read(signals_.get(), &signal, sizeof signal) > 0;) {
      const auto number = static_cast<int>(signal.ssi_signo);
      const Step* main = lookup(steps_, 0);
      // A supervisor queues the signals that are meant for the pod's command.
      if (number == SIGTERM && signal.ssi_code != SI_QUEUE) {
        close();
      } else if (main && !contains(std::array{SIGCHLD, SIGPIPE}, number)) {
        main->signal(number);
      }
    }
    int status = 0;
    rusage used{};
    for (pid_t child = 0; (child = wait4(-1, &status, WNOHANG, &used)) > 0;) {
      for (auto& [number, step] : steps_) step.reap(child, shell_status(status), use_in(used));
    }
  }

  void close() {
    if (std::exchange(is_closing_, true)) return;
    for (const auto& [number, step] : steps_) {
      if (options_.passes_sigterm_on) step.signal(SIGTERM);
      // A shell on a terminal takes no notice of SIGTERM.
      if (step.has_terminal()) step.signal(SIGHUP);
    }
  }

  void take_callers() {
    while (Descriptor accepted{accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)})
      callers_.push_back({FrameSocket(std::move(accepted))});
    for (Caller& caller : callers_) {
      while (auto frame = caller.socket.receive()) {
        if (caller.open && !std::exchange(caller.is_answered, true)) answer(caller, *frame);
        if (!caller.open) caller.open = std::move(frame);
      }
      caller.socket.flush();
    }
    std::erase_if(callers_, [](const Caller& caller) { return !caller.socket; });
  }

  void answer(Caller& caller, const Frame& attach) {
    const std::int64_t number = caller.open.value().number;
    if (const int* code = lookup(exit_codes_, number))
      return caller.socket.send({.kind = Frame::Kind::Exit, .number = *code});
    try {
      if (!steps_.contains(number)) start(*caller.open, attach);
      steps_.at(number).attach(std::exchange(caller.socket, FrameSocket()));
    } catch (const Error& error) {
      caller.socket.send({.kind = Frame::Kind::Failure, .bytes = error.what()});
    }
  }

  void start(const Frame& open, const Frame& attach) {
    const auto request = unpack(open, attach);
    if (!request) throw Error(Error::Code::Invalid, "the pod cannot read the request for this step");
    const auto& [command, setting] = *request;
    if (setting.has_run || command.words.empty())
      throw Error(Error::Code::NotFound, "the step was killed in its pod, and has left no status");
    if (is_closing_) throw Error(Error::Code::Conflict, "the pod is being stopped");
    steps_.try_emplace(open.number, command, setting, options_.is_main_program && open.number == 0);
  }

  void retire_steps() {
    if (const Step* main = options_.is_main_program ? lookup(steps_, 0) : nullptr) {
      main_status_ = main->exit_code();
      if (main->is_done()) end_with_main_program();
    }
    std::erase_if(steps_, [this](const auto& entry) {
      return entry.second.is_done() && exit_codes_.emplace(entry.first, entry.second.exit_code().value()).second;
    });
    const bool all_have_exited =
        std::ranges::all_of(steps_, [](const auto& entry) { return entry.second.exit_code().has_value(); });
    if (is_closing_ && all_have_exited && !leave_at_) leave_at_ = Step::Steady::now() + last_call;
  }

  void end_with_main_program() {
    is_closing_ = true;
    for (auto& [number, step] : steps_) step.hang_up();
  }

  Descriptor signals_ = watch_all_signals();
  Descriptor listener_;
  HostOptions options_;
  std::list<Caller> callers_;
  std::map<std::int64_t, Step> steps_;
  std::map<std::int64_t, int> exit_codes_;  ///< Of those that are done, which must never start again.
  std::optional<int> main_status_;
  bool is_closing_ = false;
  std::optional<Step::Steady::time_point> leave_at_;
};

}  // namespace

Descriptor listen_for_steps(const std::filesystem::path& folder) {
  const std::filesystem::path path = folder / steps_socket;
  unlink(path.c_str());
  Descriptor listener = unix_socket(path, bind);
  // Nobody can connect before it listens.
  const std::string what = "listen at " + path.string();
  checked(listener ? chmod(path.c_str(), 0600) : -1, what);
  checked(listen(listener.get(), SOMAXCONN), what);
  return listener;
}

int host_steps(Descriptor listener, HostOptions options) { return StepHost(std::move(listener), options).run(); }

}  // namespace berth::pod
