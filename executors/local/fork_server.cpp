#include "executors/local/fork_server.h"

#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>

#include "base/argument_vector.h"
#include "base/text.h"
#include "base/unix_socket.h"
#include "executors/pod/cgroup_parents.h"
#include "executors/pod/supervisor.h"

namespace berth::local {
namespace {

constexpr const char* starting = "start a supervisor";

/// One byte, which carries a pod's FIFO and its orders.
class Request {
 public:
  using Descriptors = std::array<int, 2>;

  Request() = default;
  Request(const Request&) = delete;
  Request& operator=(const Request&) = delete;

  ssize_t send(int line, const Descriptors& descriptors) {
    cmsghdr* rights = CMSG_FIRSTHDR(&message_);
    *rights = {.cmsg_len = CMSG_LEN(sizeof descriptors), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    std::memcpy(CMSG_DATA(rights), descriptors.data(), sizeof descriptors);
    return sendmsg(line, &message_, MSG_NOSIGNAL);
  }

  /// The descriptors get the lowest free numbers. Returns false once the sender has gone, or if no numbers are free.
  bool receive(int line) { return recvmsg(line, &message_, 0) > 0 && (message_.msg_flags & MSG_CTRUNC) == 0; }

 private:
  char byte_ = 0;
  iovec data_{&byte_, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(Descriptors))> rights_{};
  msghdr message_{.msg_iov = &data_, .msg_iovlen = 1, .msg_control = rights_.data(), .msg_controllen = rights_.size()};
};

bool is_dead_or_stopped(pid_t fork_server) {
  siginfo_t change{};
  return waitid(P_PID, static_cast<id_t>(fork_server), &change, WEXITED | WSTOPPED | WNOHANG | WNOWAIT) != 0 ||
         change.si_pid != 0;
}

/// Forking takes a fraction of a millisecond. A fork server that somebody has stopped would never answer.
bool answers_in_time(int line, pid_t fork_server) {
  constexpr int glance_ms = 20;
  constexpr int patience_ms = 5000;
  pollfd answer{line, POLLIN, 0};
  for (int waited_ms = 0; waited_ms < patience_ms; waited_ms += glance_ms) {
    if (poll(&answer, 1, glance_ms) > 0) return true;
    if (is_dead_or_stopped(fork_server)) break;
  }
  return false;
}

/// Returns 0 once the supervisor exists, or else an errno.
int ask(int line, pid_t fork_server, const Request::Descriptors& descriptors, const std::function<void()>& meanwhile) {
  if (Request().send(line, descriptors) < 0) return errno;
  meanwhile();
  if (!answers_in_time(line, fork_server)) return ETIME;
  int cause = EPIPE;
  std::ignore = TEMP_FAILURE_RETRY(read(line, &cause, sizeof cause));
  return cause;
}

pid_t spawn_detached(std::vector<std::string> command, int input) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    posix_spawn_file_actions_addopen(&files, stream, "/dev/null", O_RDWR, 0);
  }

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_setsigdefault(&attributes, &all);
  // Whoever signals every berth process means the server. A pod is stopped through its FIFO.
  posix_spawnattr_setsigmask(&attributes, &all);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);

  const auto words = argument_vector(command);
  pid_t process = 0;
  errno = posix_spawn(&process, words[0], &files, &attributes, words.data(), &words.back());
  posix_spawn_file_actions_destroy(&files);
  posix_spawnattr_destroy(&attributes);
  return checked(process > 0 ? process : -1, starting);
}

/// Tells the server whether its request was taken: 0, or an errno.
void answer(int cause) { send(STDIN_FILENO, &cause, sizeof cause, MSG_NOSIGNAL); }

bool has_request_within(int milliseconds) {
  pollfd line{STDIN_FILENO, POLLIN, 0};
  return poll(&line, 1, milliseconds) > 0;
}

/// They were meant for the server, or for pods that ran before this one.
void drop_pending_signals() {
  sigset_t all;
  sigfillset(&all);
  for (const timespec at_once{}; sigtimedwait(&all, nullptr, &at_once) > 0;) continue;
}

/// Waits for a pod, and then is its supervisor. It says so on `news`, so that the next spare is forked.
int stand_by(pid_t fork_server, Descriptor news) {
  // Its number is needed for what the request brings.
  news = Descriptor(fcntl(news.get(), F_DUPFD, pod::orders_descriptor + 1));
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (!news || getppid() != fork_server || !Request().receive(STDIN_FILENO)) return 0;
  prctl(PR_SET_PDEATHSIG, 0);
  setsid();
  drop_pending_signals();
  answer(0);
  send(news.get(), "", 1, MSG_NOSIGNAL);
  news = Descriptor();
  signal(SIGCHLD, SIG_DFL);
  // /dev/null in place of the line to the server, which the pod must not have.
  dup2(STDOUT_FILENO, STDIN_FILENO);
  return pod::supervise();
}

}  // namespace

void ForkServer::start_supervisor(const Descriptor& control, const Descriptor& orders,
                                  const std::function<void()>& meanwhile) {
  if (line_ && is_dead_or_stopped(process_)) dismiss();
  if (!line_) spawn();
  const int cause = ask(line_.get(), process_, {control.get(), orders.get()}, meanwhile);
  if (cause == 0) return;
  // The next one inherits the server's limits as they are then, which may have been raised to end the shortage.
  dismiss();
  errno = cause;
  checked(-1, starting);
}

void ForkServer::spawn() {
  auto [own_end, other_end] = socket_pair(SOCK_SEQPACKET);
  process_ = spawn_detached(command_, other_end.get());
  line_ = std::move(own_end);
  if (cgroup_.empty() || pod::put_setting(cgroup_ + "/cgroup.procs", cat(process_)) > 0) return;
  const int cause = errno;
  dismiss();
  errno = cause;
  checked(-1, "start pods in the cgroup " + cgroup_);
}

void ForkServer::dismiss() {
  if (!line_) return;
  line_ = Descriptor();
  kill(process_, SIGKILL);
  waitpid(process_, nullptr, 0);
}

int run_fork_server() {
  // Nobody needs a supervisor's own status.
  signal(SIGCHLD, SIG_IGN);
  // Or the thread that syncs a pod's start would map a heap of its own as it ends, while the pod waits for it.
  mallopt(M_ARENA_MAX, 1);
  closefrom(pod::control_descriptor);
  const pid_t self = getpid();
  // A pod that is just starting has better use for the processor. The first spare waits until it is needed, since
  // only then has this process been put into its cgroup.
  constexpr int until_needed = -1;
  constexpr int head_start_ms = 5;
  for (int patience_ms = until_needed;;) {
    const bool is_needed = has_request_within(patience_ms);
    auto [own_end, spares_end] = socket_pair();
    const pid_t spare = fork();
    const int cause = errno;
    (spare == 0 ? own_end : spares_end) = Descriptor();
    if (spare == 0) return stand_by(self, std::move(spares_end));
    if (spare < 0 && is_needed) {
      own_end = Descriptor();
      if (Request().receive(STDIN_FILENO)) answer(cause);
      return 0;
    }
    if (char taken = 0; spare > 0 && read(own_end.get(), &taken, 1) != 1) return 0;
    patience_ms = spare > 0 ? head_start_ms : until_needed;
  }
}

}  // namespace berth::local
