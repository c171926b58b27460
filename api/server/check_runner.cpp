#include "api/server/check_runner.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/steady_timer.hpp>

#include "base/argument_vector.h"

namespace berth::api {

namespace asio = boost::asio;
using ErrorCode = boost::system::error_code;
using Verdict = CheckAnswer::Verdict;

namespace {

constexpr int retry_status = 75;
constexpr std::size_t kept_output_bytes = 4096;

/// In the child. A check has no use for the server's environment, which may hold secrets.
[[noreturn]] void become(CheckTask task, int input, int output) {
  setsid();
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(input, STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  closefrom(STDERR_FILENO + 1);
  for (const int ignored : {SIGPIPE, SIGXFSZ}) signal(ignored, SIG_DFL);
  const char* inherited = getenv("PATH");
  const std::string path = inherited ? inherited : "/usr/bin:/bin";
  clearenv();
  for (const auto& [name, value] : Environment{{"PATH", path},
                                               {"BERTH_WORKLOAD", task.workload.name},
                                               {"BERTH_NAMESPACE", task.workload.space},
                                               {"BERTH_SUBMITTER", task.submitted_by},
                                               {"BERTH_CHECK", task.key.check},
                                               {"BERTH_OPTION", task.option}}) {
    setenv(name.c_str(), value.c_str(), 1);
  }
  const auto words = argument_vector(task.command);
  execvp(words[0], words.data());
  dprintf(STDERR_FILENO, "cannot run %s: %m\n", words[0]);
  _exit(127);
}

}  // namespace

/// One program, from its start until it has been waited for.
class CheckRunner::Run : public std::enable_shared_from_this<Run> {
 public:
  Run(asio::io_context& context, CheckTask task, Finished finished)
      : task_(std::move(task)), finished_(std::move(finished)), output_(context), exit_(context), timer_(context) {}

  void start(const std::string& input) {
    try {
      spawn(input);
    } catch (const Error& error) {
      stop();
      return conclude(Verdict::Retry, error.what());
    }
    await_output();
    exit_.async_wait(asio::posix::stream_descriptor::wait_read, [self = shared_from_this()](ErrorCode error) {
      if (!error && self->process_ > 0) self->judge();
    });
    timer_.expires_after(task_.timeout);
    timer_.async_wait([self = shared_from_this()](ErrorCode error) {
      if (error || self->process_ == 0) return;
      self->stop();
      self->conclude(Verdict::Retry, "its program did not finish in time");
    });
  }

  [[nodiscard]] bool running() const { return process_ > 0; }

  /// Kills whatever is left of it, and returns its wait status.
  int stop() {
    int status = 0;
    if (const pid_t process = std::exchange(process_, 0); process > 0) {
      kill(-process, SIGKILL);
      kill(process, SIGKILL);
      waitpid(process, &status, 0);
    }
    ErrorCode ignored;
    output_.close(ignored);
    exit_.close(ignored);
    timer_.cancel();
    return status;
  }

 private:
  void spawn(const std::string& text) {
    const Descriptor input(checked(memfd_create("workload", MFD_CLOEXEC), "start the check"));
    checked(pwrite(input.get(), text.data(), text.size(), 0), "start the check");
    std::array<int, 2> ends{};
    checked(pipe2(ends.data(), O_CLOEXEC), "start the check");
    const Descriptor writing_end(ends[1]);
    output_.assign(ends[0]);
    output_.non_blocking(true);
    process_ = checked(fork(), "start the check");
    if (process_ == 0) become(task_, input.get(), writing_end.get());
    exit_.assign(static_cast<int>(checked(syscall(SYS_pidfd_open, process_, 0), "watch the check")));
  }

  /// Returns false at the end of the output.
  bool read_output() {
    std::array<char, 65536> block{};
    ErrorCode error;
    tail_.append(block.data(), output_.read_some(asio::buffer(block), error));
    tail_.erase(0, tail_.size() - std::min(tail_.size(), kept_output_bytes));
    return !error || error == asio::error::would_block;
  }

  void await_output() {
    output_.async_wait(asio::posix::stream_descriptor::wait_read, [self = shared_from_this()](ErrorCode error) {
      if (!error && self->read_output()) self->await_output();
    });
  }

  void judge() {
    read_output();
    const int status = stop();
    const int code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    const std::string_view text = trim(tail_);
    conclude(
        code == 0              ? Verdict::Ready
        : code == retry_status ? Verdict::Retry
                               : Verdict::Rejected,
        text.empty() && code != 0 ? formatted("exit status {}", code) : std::string(text.substr(text.rfind('\n') + 1)));
  }

  void conclude(Verdict verdict, std::string message) {
    CheckAnswer answer{.workload = task_.workload,
                       .check = task_.key.check,
                       .verdict = verdict,
                       .option = task_.option,
                       .message = std::move(message)};
    // Without a delay, a program that keeps asking for a retry would run in a tight loop.
    if (verdict == Verdict::Retry) answer.requeue_after_seconds = 1 << std::min(task_.retries, 6);
    finished_(task_, answer);
  }

  CheckTask task_;
  Finished finished_;
  pid_t process_ = 0;
  asio::posix::stream_descriptor output_;
  asio::posix::stream_descriptor exit_;
  asio::steady_timer timer_;
  std::string tail_;
};

CheckRunner::CheckRunner(asio::io_context& context, Input input, Finished finished)
    : context_(context), input_(std::move(input)), finished_(std::move(finished)) {}

CheckRunner::~CheckRunner() = default;

void CheckRunner::follow(const std::vector<CheckTask>& wanted) {
  std::erase_if(runs_, [&](const auto& entry) {
    if (entry.second->running() && std::ranges::binary_search(wanted, entry.first, {}, &CheckTask::key)) return false;
    entry.second->stop();
    return true;
  });
  for (const CheckTask& task : wanted) {
    if (runs_.size() >= most_at_once) return;
    if (runs_.contains(task.key)) continue;
    (runs_[task.key] = std::make_shared<Run>(context_, task, finished_))->start(input_(task));
  }
}

}  // namespace berth::api
