#include "tools/berth/interactive_run.h"

#include <csignal>

#include "tools/berth/output.h"
#include "tools/berth/terminal.h"

namespace berth::tools {
namespace {

StepOptions options_for(Session& session, bool has_input, bool has_terminal, std::atomic<bool>& has_started) {
  StepOptions options = session.step_options();
  attend_here(has_input, has_terminal, options);
  options.on_contact = [&has_started, also = options.on_contact](bool is_reached) {
    if (is_reached) has_started = true;
    if (also) also(is_reached);
  };
  return options;
}

}  // namespace

InteractiveRun::InteractiveRun(Session& session, const StepId& step, bool has_input, bool has_terminal)
    : step_(attach_step(step, options_for(session, has_input, has_terminal, has_started_))),
      resizing_({step_.get()}, {SIGWINCH}) {
  done_ = std::async(std::launch::async, [this] {
    std::string failure;
    try {
      step_->wait();
    } catch (const Error& error) {
      // That its pod has ended, the job's own end tells better.
      if (error.code() != Error::Code::NotFound) failure = error.what();
    }
    restore_terminal();
    if (!failure.empty()) print_warnings({failure});
  });
}

void InteractiveRun::finish() { done_.get(); }

}  // namespace berth::tools
