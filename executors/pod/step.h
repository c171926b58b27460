#pragma once

// One step, in the pod: its process, and its end of the streams.

#include <chrono>

#include "base/step_flow.h"

namespace berth::pod {

class Step {
 public:
  using Steady = std::chrono::steady_clock;

  /// Starts the command in a session of its own, with this process's surroundings. If `is_logged`, its output also goes
  /// to this process's own. Throws Error.
  Step(const StepCommand& command, const StepSetting& setting, bool is_logged);

  /// Takes the place of an earlier connection.
  void attach(FrameSocket socket);
  /// Does all that can be done without waiting.
  void advance();
  /// Adds what to wait for until then.
  void await(std::vector<pollfd>& sources) const;

  /// To its process group.
  void signal(int signal) const;
  void hang_up();
  void reap(pid_t child, int exit_code, const PodUse& used);

  [[nodiscard]] bool has_terminal() const { return has_terminal_; }
  [[nodiscard]] std::optional<int> exit_code() const { return exit_code_; }
  /// It has exited, and its client has all that it will ever ask for.
  [[nodiscard]] bool is_done() const { return exit_code_ && is_hung_up_ && !socket_; }
  /// When advance() has to be called at the latest.
  [[nodiscard]] std::optional<Steady::time_point> deadline() const { return exit_code_ ? std::nullopt : kill_at_; }

 private:
  struct Output {
    Outflow flow;
    int log = -1;
    Descriptor source{};
    std::size_t bytes_after_exit = 0;
  };

  void start_with_pipes(const StepCommand& command, const StepSetting& setting);
  void start_with_terminal(const StepCommand& command, const StepSetting& setting);
  void take(const Frame& frame);
  void resize(std::int64_t size) const;
  void pass_input();
  void acknowledge_input();
  void read_output(Output& output);

  pid_t process_ = 0;
  bool has_terminal_;
  bool kills_leftovers_;
  PodUse used_;
  FrameSocket socket_;
  Descriptor input_;
  Inflow inflow_;
  std::string unwritten_;
  std::array<Output, 2> outputs_;
  std::optional<int> exit_code_;
  std::optional<Steady::time_point> kill_at_;
  bool is_hung_up_ = false;
  bool has_told_exit_ = false;  ///< On this connection.
};

}  // namespace berth::pod
