#include "executors/pod/step.h"

#include <pty.h>
#include <sys/ioctl.h>

#include <csignal>

#include "base/child_process.h"
#include "base/job_variables.h"
#include "base/lookup.h"
#include "executors/pod/processes.h"

namespace berth::pod {
namespace {

/// Whatever it has left running may write on for ever, so no more is read after its exit than a pipe can have held.
constexpr std::size_t most_bytes_after_exit = std::size_t{1} << 20U;
constexpr std::chrono::seconds hang_up_grace(5);

winsize window_of(std::int64_t rows, std::int64_t columns) {
  return {.ws_row = static_cast<unsigned short>(rows), .ws_col = static_cast<unsigned short>(columns)};
}

void set_variables(const StepSetting& setting) {
  const char* listed = std::getenv(own_variables_variable);
  const auto berths_own = split(listed ? listed : "", ',');
  Environment all = setting.environment;
  for (const auto& [name, value] : process_environment()) {
    const bool is_berths = name.starts_with("BERTH_") || contains(berths_own, name);
    if (!setting.replaces_environment || is_berths) all.emplace(name, value);
    if (setting.replaces_environment && is_berths && name.ends_with("_VISIBLE_DEVICES")) all[name] = value;
  }
  set_environment(all);
}

[[noreturn]] void become_step(StepCommand command, const StepSetting& setting) {
  closefrom(STDERR_FILENO + 1);
  if (const char* program = std::getenv(program_variable);
      program && command.words.front() == cat('$', program_variable))
    command.words.front() = program;
  set_variables(setting);
  run_in_place({.command = command.words, .directory = setting.directory}, {});
}

}  // namespace

Step::Step(const StepCommand& command, const StepSetting& setting, bool is_logged)
    : has_terminal_(command.terminal),
      kills_leftovers_(setting.kills_leftovers),
      outputs_{{{.flow = Outflow(StepStream::Output), .log = is_logged ? STDOUT_FILENO : -1},
                {.flow = Outflow(StepStream::Errors), .log = is_logged ? STDERR_FILENO : -1}}} {
  has_terminal_ ? start_with_terminal(command, setting) : start_with_pipes(command, setting);
  for (const Descriptor* own : {&input_, &outputs_[0].source, &outputs_[1].source})
    fcntl(own->get(), F_SETFL, O_NONBLOCK);
}

void Step::start_with_pipes(const StepCommand& command, const StepSetting& setting) {
  std::array<Descriptor, 3> its_ends;
  std::tie(its_ends[0], input_) = make_pipe();
  std::tie(outputs_[0].source, its_ends[1]) = make_pipe();
  std::tie(outputs_[1].source, its_ends[2]) = make_pipe();
  if (!setting.has_input) its_ends[0] = Descriptor(checked(open("/dev/null", O_RDONLY | O_CLOEXEC), "open /dev/null"));
  process_ = checked(fork(), "start the step");
  if (process_ > 0) return;
  setsid();
  for (std::size_t i = 0; i < its_ends.size(); ++i) dup2(its_ends.at(i).get(), static_cast<int>(i));
  become_step(command, setting);
}

void Step::start_with_terminal(const StepCommand& command, const StepSetting& setting) {
  const winsize size = window_of(setting.size.rows, setting.size.columns);
  int terminal = -1;
  process_ = checked(forkpty(&terminal, nullptr, nullptr, &size), "give the step a terminal");
  if (process_ == 0) become_step(command, setting);
  outputs_[0].source = Descriptor(terminal);
  input_ = Descriptor(dup(terminal));
}

void Step::attach(FrameSocket socket) {
  socket_ = std::move(socket);
  has_told_exit_ = false;
  socket_.send({.kind = Frame::Kind::Running});
  for (Output& output : outputs_) output.flow.send_again(socket_);
  acknowledge_input();
}

void Step::advance() {
  while (const auto frame = socket_.receive()) take(*frame);
  if (deadline() && *kill_at_ <= Steady::now()) {
    signal(SIGKILL);
    kill_at_.reset();
  }
  pass_input();
  for (Output& output : outputs_) read_output(output);
  const bool is_drained = std::ranges::all_of(outputs_, [](const Output& output) { return output.flow.has_ended(); });
  if (exit_code_ && is_drained && !std::exchange(has_told_exit_, true))
    socket_.send({.kind = Frame::Kind::Exit, .number = *exit_code_, .bytes = pack(used_)});
  socket_.flush();
}

void Step::await(std::vector<pollfd>& sources) const {
  if (socket_) sources.push_back(socket_.awaited());
  if (!unwritten_.empty()) sources.push_back({input_.get(), POLLOUT, 0});
  for (const Output& output : outputs_) {
    if (output.flow.has_room()) sources.push_back({output.source.get(), POLLIN, 0});
  }
}

void Step::take(const Frame& frame) {
  switch (frame.kind) {
    case Frame::Kind::Data:
    case Frame::Kind::End:
      // A terminal has no end; typing Ctrl-D stands for it.
      if (frame.kind == Frame::Kind::End && has_terminal_ && !inflow_.has_ended()) unwritten_ += '\4';
      unwritten_ += inflow_.take(frame);
      if (unwritten_.size() > step_window_bytes + 1) hang_up();
      return;
    case Frame::Kind::Acknowledge:
      return outputs_.at(frame.stream == StepStream::Errors ? 1 : 0).flow.acknowledge(frame.number);
    case Frame::Kind::Signal: return signal(static_cast<int>(frame.number));
    case Frame::Kind::Resize: return resize(frame.number);
    case Frame::Kind::HangUp: return hang_up();
    default: return;
  }
}

void Step::resize(std::int64_t size) const {
  const winsize window = window_of(size / 65536, size % 65536);
  if (has_terminal_) ioctl(input_.get(), TIOCSWINSZ, &window);
}

void Step::pass_input() {
  if (!unwritten_.empty()) {
    const ssize_t count = write(input_.get(), unwritten_.data(), unwritten_.size());
    if (count < 0 && errno == EAGAIN) return;
    // What a step does not take is dropped, so that its client never waits for it.
    unwritten_.erase(0, count < 0 ? unwritten_.size() : static_cast<std::size_t>(count));
    acknowledge_input();
  }
  if (unwritten_.empty() && (exit_code_ || (inflow_.has_ended() && !has_terminal_))) input_ = Descriptor();
}

void Step::acknowledge_input() {
  socket_.send({.kind = Frame::Kind::Acknowledge, .number = inflow_.received() - std::ssize(unwritten_)});
}

void Step::read_output(Output& output) {
  if (is_hung_up_) output.flow.forget();
  for (std::array<char, step_block_bytes> block; output.flow.has_room();) {
    const bool may_read = output.source && output.bytes_after_exit < most_bytes_after_exit;
    const ssize_t count = may_read ? read(output.source.get(), block.data(), block.size()) : 0;
    if (count < 0 && errno == EAGAIN && !exit_code_) return;
    if (count <= 0) {
      output.source = Descriptor();
      return output.flow.end(socket_);
    }
    const std::string_view bytes(block.data(), static_cast<std::size_t>(count));
    if (exit_code_) output.bytes_after_exit += bytes.size();
    if (output.log >= 0) write_all(output.log, bytes);
    if (!is_hung_up_) output.flow.add(bytes, socket_);
    // The other steps have their turn.
    if (is_hung_up_ && !exit_code_) return;
  }
}

void Step::signal(int signal) const {
  // It may not have made its session yet.
  if (!exit_code_ && kill(-process_, signal) != 0) kill(process_, signal);
}

void Step::hang_up() {
  unwritten_.clear();
  if (std::exchange(is_hung_up_, true)) return;
  signal(SIGHUP);
  signal(SIGCONT);
  kill_at_ = Steady::now() + hang_up_grace;
}

void Step::reap(pid_t child, int exit_code, const PodUse& used) {
  if (child != process_ || exit_code_) return;
  // Nothing of a step that has lost its client is to stay, and its group may have outlived it.
  if (is_hung_up_ || kills_leftovers_) kill(-process_, SIGKILL);
  used_ = used;
  exit_code_ = exit_code;
  unwritten_.clear();
}

}  // namespace berth::pod
