#include "api/server/site_program.h"

#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/steady_timer.hpp>
#include <cstring>

#include "base/argument_vector.h"
#include "base/child_process.h"
#include "base/descriptor.h"
#include "base/text.h"

namespace berth::api {

namespace asio = boost::asio;
using ErrorCode = boost::system::error_code;

namespace {

constexpr std::size_t kept_output_bytes = 4096;

/// All that the child needs, made before the fork: another thread may hold the allocator's lock at that instant, and
/// in the child nobody would ever release it.
class Invocation {
 public:
  explicit Invocation(const SiteProgram::Call& call)
      : words_(call.command), complaint_(formatted("cannot run {}: ", call.command.at(0))) {
    for (const auto& [name, value] : call.environment) variables_.push_back(cat(name, '=', value));
    environment_ = argument_vector(variables_);
  }
  Invocation(const Invocation&) = delete;
  Invocation& operator=(const Invocation&) = delete;

  /// In the child.
  [[noreturn]] void become(int input, int output) {
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(input, STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    closefrom(STDERR_FILENO + 1);
    for (const int ignored : {SIGPIPE, SIGXFSZ}) signal(ignored, SIG_DFL);
    environ = environment_.data();
    execvp(arguments_[0], arguments_.data());
    for (const char* part : {complaint_.c_str(), strerrordesc_np(errno), "\n"})
      std::ignore = write(STDERR_FILENO, part, std::strlen(part));
    _exit(127);
  }

 private:
  std::vector<std::string> words_;
  std::vector<std::string> variables_;
  std::vector<char*> arguments_ = argument_vector(words_);
  std::vector<char*> environment_;
  std::string complaint_;
};

}  // namespace

/// From its start until it has been waited for, which may be long after it was killed.
class SiteProgram::Process : public std::enable_shared_from_this<Process> {
 public:
  Process(asio::io_context& context, std::function<void(const End&)> ended)
      : ended_(std::move(ended)), output_(context), exit_(context), timer_(context) {}

  void start(const Call& call) {
    Duration patience = call.timeout;
    try {
      spawn(call);
      await_output();
      exit_.async_wait(asio::posix::stream_descriptor::wait_read, [self = shared_from_this()](ErrorCode error) {
        if (!error) self->reap();
      });
    } catch (const Error& error) {
      end_.why_not_started = error.what();
      patience = {};
    }
    timer_.expires_after(patience);
    timer_.async_wait([self = shared_from_this()](ErrorCode error) {
      if (!error) self->conclude();
    });
  }

  [[nodiscard]] bool has_ended() const { return !ended_; }

  void abandon() {
    ended_ = nullptr;
    if (process_ > 0) {
      kill(-process_, SIGKILL);
      kill(process_, SIGKILL);
    }
    ErrorCode ignored;
    output_.close(ignored);
    timer_.cancel(ignored);
  }

 private:
  void spawn(const Call& call) {
    const std::string what = "start " + call.command.at(0);
    const Descriptor input = memory_file(call.input, what);
    auto [reading_end, writing_end] = make_pipe();
    output_.assign(reading_end.release());
    output_.non_blocking(true);
    Invocation invocation(call);
    process_ = checked(fork(), what);
    if (process_ == 0) invocation.become(input.get(), writing_end.get());
    exit_.assign(static_cast<int>(checked(syscall(SYS_pidfd_open, process_, 0), what)));
  }

  /// Returns false at the end of the output.
  bool read_output() {
    std::array<char, 65536> block{};
    ErrorCode error;
    std::string& tail = end_.output;
    tail.append(block.data(), output_.read_some(asio::buffer(block), error));
    tail.erase(0, tail.size() - std::min(tail.size(), kept_output_bytes));
    return !error || error == asio::error::would_block;
  }

  void await_output() {
    output_.async_wait(asio::posix::stream_descriptor::wait_read, [self = shared_from_this()](ErrorCode error) {
      if (!error && self->read_output()) self->await_output();
    });
  }

  void reap() {
    read_output();
    // Until it has been waited for, no other group can have its number.
    kill(-process_, SIGKILL);
    int status = 0;
    waitpid(std::exchange(process_, 0), &status, 0);
    end_.exit_code = shell_status(status);
    conclude();
  }

  void conclude() {
    const auto ended = std::move(ended_);
    abandon();
    if (ended) ended(end_);
  }

  std::function<void(const End&)> ended_;
  End end_;
  pid_t process_ = 0;
  asio::posix::stream_descriptor output_;
  asio::posix::stream_descriptor exit_;
  asio::steady_timer timer_;
};

SiteProgram::SiteProgram(asio::io_context& context, const Call& call, std::function<void(const End&)> ended)
    : process_(std::make_shared<Process>(context, std::move(ended))) {
  process_->start(call);
}

SiteProgram::~SiteProgram() { process_->abandon(); }

bool SiteProgram::has_ended() const { return process_->has_ended(); }

}  // namespace berth::api
