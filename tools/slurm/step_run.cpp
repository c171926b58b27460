#include "tools/slurm/step_run.h"

#include <sys/signalfd.h>

#include <csignal>
#include <cstring>

#include "base/child_process.h"
#include "base/index_list.h"
#include "base/unix_socket.h"
#include "base/vocabulary.h"
#include "tools/berth/terminal.h"

namespace berth::slurm {
namespace {

/// What may be on its way to a node. Its host reads on, so that answers of PMI never wait behind input.
constexpr std::int64_t input_window_bytes = 256 << 10;

sigset_t step_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH})
    sigaddset(&signals, signal);
  return signals;
}

}  // namespace

void block_step_signals() {
  // A reader that has gone shows as a failed write.
  std::signal(SIGPIPE, SIG_IGN);
  const sigset_t signals = step_signals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

StepRun::StepRun(Context& context, const Options& options, const JobRecord& job, std::string name, TaskStreams& streams,
                 std::vector<NodeLaunch> launches)
    : context_(context),
      options_(options),
      job_(job),
      name_(std::move(name)),
      streams_(streams),
      input_(streams.input()) {
  if (const auto limit = time_limit(options.text("time")); limit > 0)
    terminate_at_ = wall_time() + Seconds(limit.value());
  std::vector<int> node_numbers;
  for (NodeLaunch& launch : launches) {
    const std::size_t needed = std::max(node_numbers.size(), static_cast<std::size_t>(launch.tasks.back()) + 1);
    node_numbers.resize(needed);
    for (const int rank : launch.tasks) node_numbers[static_cast<std::size_t>(rank)] = static_cast<int>(nodes_.size());
    start(std::move(launch));
  }
  node_of_rank_.resize(node_numbers.size());
  for (Node& node : nodes_) {
    for (const int rank : node.running) node_of_rank_[static_cast<std::size_t>(rank)] = &node;
  }
  pmi_.emplace(name_, node_numbers, [this](int rank, const std::string& line) {
    node_of_rank_[static_cast<std::size_t>(rank)]->socket.send(
        {.kind = task_frame::pmi, .number = rank, .bytes = line});
  });
}

StepRun::~StepRun() {
  for (Node& node : nodes_) {
    node.step->leave();
    node.socket = FrameSocket();
  }
  const sigset_t signals = step_signals();
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
}

void StepRun::start(NodeLaunch launch) {
  auto [near, far] = socket_pair();
  Node& node = nodes_.emplace_back(Node{.name = launch.node,
                                        .running = launch.tasks,
                                        .has_terminal = launch.has_terminal,
                                        .socket = FrameSocket(std::move(near)),
                                        .far_end = std::move(far)});
  if (launch.has_terminal) {
    tools::attend_here(true, true, launch.options);
  } else {
    launch.options.input = node.far_end.get();
    launch.options.write = [&node](StepStream stream, std::string_view bytes) {
      return write_all(stream == StepStream::Errors ? STDERR_FILENO : node.far_end.get(), bytes);
    };
  }
  node.step = attach_step(launch.step, std::move(launch.options));
  node.status = std::async(std::launch::async, [&node] {
    // However it ends, the other end sees that.
    const std::shared_ptr<void> closing(nullptr, [&node](void*) { shutdown(node.far_end.get(), SHUT_WR); });
    return node.step->wait();
  });
}

void StepRun::note_ends(Node& node, const std::map<int, std::vector<int>>& ranks_by_wait_status) {
  for (const auto& [status, ranks] : ranks_by_wait_status) {
    for (const int rank : ranks) {
      streams_.finish(rank);
      std::erase(node.running, rank);
    }
    if (const auto wait = count_of(options_, "wait", 0); wait > 0)
      keep_earliest(kill_at_, wall_time() + Seconds(wait.value()));
    if (status == 0 || is_killed_) continue;
    status_ = std::max(status_, shell_status(status));
    context_.complain(formatted(
        "{}: task{} {}: {}", node.name, ranks.size() > 1 ? "s" : "", index_list(ranks),
        WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : cat("Exited with exit code ", WEXITSTATUS(status))));
    if (options_.has("kill-on-bad-exit") && options_.text("kill-on-bad-exit") != "0") kill_all(status_);
  }
}

void StepRun::note_lost_output() {
  if (!std::exchange(has_lost_output_, true))
    context_.complain("cannot write the output: " + std::generic_category().message(errno));
  status_ = std::max(status_, 1);
}

bool StepRun::take_frames(Node& node) {
  constexpr int most_frames = 64;
  std::map<int, std::vector<int>> ended;
  int frames = 0;
  // The other nodes have their turn.
  for (; frames < most_frames; ++frames) {
    const auto frame = node.socket.receive();
    if (!frame) break;
    if (frame->kind == task_frame::taken) node.input_taken = frame->number;
    const auto rank = static_cast<int>(frame->number);
    if (frame->kind == task_frame::taken || frame->number < 0 || frame->number >= std::ssize(node_of_rank_)) continue;
    if (frame->kind == task_frame::data && !streams_.write(rank, frame->stream, frame->bytes)) note_lost_output();
    if (frame->kind == task_frame::pmi) pmi_.value().take(rank, frame->bytes);
    if (frame->kind == task_frame::exit)
      ended[static_cast<int>(parse_integer(frame->bytes).value_or(0))].push_back(rank);
  }
  note_ends(node, ended);
  if (const auto status = pmi_.value().abort_status()) kill_all(*status);
  if (!node.socket && frames < most_frames) finish(node);
  return frames == most_frames;
}

/// Tasks whose end their host has not told of have gone with it.
void StepRun::finish(Node& node) {
  int status = status_after_signal + SIGKILL;
  try {
    status = node.status.get().value_or(status);
  } catch (const Error& error) {
    context_.complain(formatted("{}: {}", node.name, error.what()));
  }
  if (node.has_terminal) tools::restore_terminal();
  const int signal = status > status_after_signal ? status - status_after_signal : 0;
  if (!node.running.empty()) note_ends(node, {{signal > 0 ? signal : W_EXITCODE(status, 0), node.running}});
}

void StepRun::pass_input() {
  std::array<char, 65536> block;
  const ssize_t count = read(input_, block.data(), block.size());
  if (count < 0 && (errno == EINTR || errno == EAGAIN)) return;
  if (count <= 0) input_ = -1;
  const std::string bytes(block.data(), static_cast<std::size_t>(std::max<ssize_t>(0, count)));
  input_sent_ += std::ssize(bytes);
  for (Node& node : nodes_)
    node.socket.send({.kind = count > 0 ? task_frame::data : task_frame::end_of_input, .bytes = bytes});
}

void StepRun::signal_all(int signal) const {
  for (const Node& node : nodes_) node.step->signal(signal);
}

void StepRun::kill_all(int status) {
  if (std::exchange(is_killed_, true)) return;
  status_ = std::max(status_, status);
  signal_all(SIGKILL);
  // One that is out of reach takes this as its last word.
  signal_all(SIGHUP);
}

bool StepRun::is_job_stopping() const {
  try {
    const auto now =
        context_.session().reader().workloads({.name = job_.workload.name.name, .space = job_.workload.name.space});
    return state_of(now.at(0)) >= WorkloadState::Evicting;
  } catch (const Error&) {
    // Nobody but the machine stops a job while its server is away.
    return true;
  }
}

void StepRun::take_signal(int signal) {
  if (signal == SIGWINCH) return nodes_.front().step->resize(tools::terminal_size());
  if (contains(std::array{SIGUSR1, SIGUSR2, SIGALRM}, signal) || (signal == SIGINT && options_.has("disable-status")))
    return signal_all(signal);
  // A job that is being stopped has sent its tasks a SIGTERM of their own, and gives them time.
  if (signal == SIGTERM && !tools::variable("BERTH_UID").empty() && is_job_stopping()) return;
  const bool is_first_interrupt = signal == SIGINT && isatty(STDIN_FILENO) != 0 && !options_.has("quit-on-interrupt") &&
                                  std::exchange(interrupted_at_, wall_time()) < wall_time() - Seconds(1);
  if (is_first_interrupt) return context_.tell("interrupt (one more within 1 sec to abort)");
  context_.tell("forcing job termination");
  kill_all(status_after_signal + (signal == SIGINT ? SIGINT : SIGKILL));
}

void StepRun::keep_time() {
  if (kill_at_ && *kill_at_ <= wall_time()) kill_all(status_after_signal + SIGKILL);
  if (!terminate_at_ || *terminate_at_ > wall_time()) return;
  context_.complain(formatted("*** STEP {} CANCELLED DUE TO TIME LIMIT ***", name_));
  signal_all(SIGTERM);
  keep_earliest(kill_at_, *std::exchange(terminate_at_, std::nullopt) + Seconds(Job().grace_seconds));
}

int StepRun::wait() {
  const sigset_t wanted = step_signals();
  const Descriptor signals(checked(signalfd(-1, &wanted, SFD_NONBLOCK | SFD_CLOEXEC), "watch for signals"));
  for (bool is_busy = false; std::ranges::any_of(nodes_, [](const Node& node) { return node.status.valid(); });
       keep_time()) {
    const bool has_room = std::ranges::all_of(nodes_, [this](const Node& node) {
      return !node.socket || input_sent_ - node.input_taken < input_window_bytes;
    });
    std::vector<pollfd> sources{{signals.get(), POLLIN, 0}, {has_room ? input_ : -1, POLLIN, 0}};
    for (Node& node : nodes_) {
      node.socket.flush();
      sources.push_back(node.socket.awaited());
    }
    poll(sources.data(), sources.size(), std::exchange(is_busy, false) ? 0 : terminate_at_ || kill_at_ ? 200 : -1);
    for (signalfd_siginfo signal{}; read(signals.get(), &signal, sizeof signal) > 0;)
      take_signal(static_cast<int>(signal.ssi_signo));
    if (sources[1].revents != 0) pass_input();
    for (Node& node : nodes_) {
      if (node.status.valid()) is_busy = take_frames(node) || is_busy;
    }
  }
  return status_;
}

}  // namespace berth::slurm
