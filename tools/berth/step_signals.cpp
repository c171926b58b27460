#include "tools/berth/step_signals.h"

#include <atomic>
#include <csignal>

#include "tools/berth/terminal.h"

namespace berth::tools {
namespace {

std::atomic<const std::vector<AttachedStep*>*> attended_steps = nullptr;
std::atomic<int> latest_signal = 0;

void pass_signal_on(int signal) {
  const int cause = errno;
  const auto* steps = attended_steps.load();
  if (signal != SIGWINCH) latest_signal = signal;
  for (std::size_t i = 0; steps && i < steps->size(); ++i)
    signal == SIGWINCH ? (*steps)[i]->resize(terminal_size()) : (*steps)[i]->signal(signal);
  errno = cause;
}

}  // namespace

StepSignals::StepSignals(std::vector<AttachedStep*> steps, std::vector<int> signals)
    : steps_(std::move(steps)), signals_(std::move(signals)) {
  attended_steps = &steps_;
  // What nohup or a shell has had this process ignore is not meant for the step either.
  std::erase_if(signals_, [](int signal) {
    return std::signal(signal, pass_signal_on) == SIG_IGN && std::signal(signal, SIG_IGN) != SIG_ERR;
  });
}

StepSignals::~StepSignals() {
  for (const int signal : signals_) std::signal(signal, SIG_DFL);
  attended_steps = nullptr;
}

int StepSignals::latest() { return latest_signal; }

}  // namespace berth::tools
