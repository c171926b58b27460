// run and submit.

#include <unistd.h>

#include <csignal>
#include <iostream>
#include <utility>

#include "base/vocabulary.h"
#include "tools/berth/dry_run.h"
#include "tools/berth/interactive_run.h"
#include "tools/berth/job_flags.h"
#include "tools/berth/output.h"
#include "tools/berth/terminal.h"
#include "tools/berth/watch.h"

namespace berth::tools {
namespace {

volatile std::sig_atomic_t interruptions = 0;

/// The first one cancels the job. A second one leaves without waiting for it to stop.
void catch_interruptions() {
  struct sigaction action {};
  action.sa_handler = [](int) {
    if (interruptions == 2) {
      restore_terminal();
      _exit(130);
    }
    interruptions = 1;
  };
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaction(signal, &action, nullptr);
  // A reader that has gone, such as `head`, shows as a failed write.
  std::signal(SIGPIPE, SIG_IGN);
}

Submitted submit(Session& session, const Job& job) {
  Submitted submitted;
  session.call([&](Client& client) { submitted = client.submit(job); });
  print_warnings(submitted.warnings);
  return submitted;
}

class RunCommand final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.add("--prefix", with_prefix_, "Begin each line of output with its pod's rank");
    flags.add("-i,--stdin", has_input_, "Give rank 0 this command's input; the job ends if this command goes away");
    flags.add("-t,--tty", has_terminal_, "Give rank 0 a terminal, as in: berth run -it -- bash; implies --once");
    job_flags_.declare(flags);
  }

  int run(Session& session) override {
    if (!session.globals().now.empty()) throw UsageError("run needs the real time, so --now cannot be used");
    Job job = job_flags_.job(session);
    job.attended = true;
    job.interaction = has_terminal_ ? Interaction::Terminal : has_input_ ? Interaction::Input : Interaction::None;
    job.once = job.once || (has_terminal_ && job.pods > 1);
    catch_interruptions();
    session.check_server_could_start();
    const Submitted submitted = submit(session, job);
    if (submitted.step) interactive_.emplace(session, *submitted.step, has_input_, has_terminal_);
    int status = 0;
    for (const WorkloadRecord& workload :
         job.array.empty() ? std::vector{submitted.workload} : find_workloads(session, submitted.name.name)) {
      const int own = attend(session, workload, submitted.name);
      if (status == 0) status = own;
    }
    return status;
  }

 private:
  /// `whole` is the workload, or its array.
  int attend(Session& session, const WorkloadRecord& workload, const Name& whole) {
    LogFollower logs(session,
                     {.workload_uid = workload.uid, .with_prefix = with_prefix_, .first_rank = interactive_ ? 1 : 0});
    const auto on_change = [&](const WorkloadRecord& now) {
      if (now.finished()) logs.copy_rest();
      tell_if_waiting(session, now);
    };
    const auto meanwhile = [&] {
      logs.glance();
      if (interruptions == 1 || (interruptions == 0 && !std::cout)) cancel(session, whole);
    };
    const WorkloadRecord end =
        watch_until_finished(session, workload, {.on_change = on_change, .meanwhile = meanwhile});
    if (interactive_) interactive_->finish();
    if (interactive_ && !interactive_->has_started())
      LogFollower(session, {.workload_uid = workload.uid, .rank = 0}).copy();
    // Of a plain failure, its own output and status have said it all.
    if (end.reason != name_of(WorkloadState::Failed)) report_end(end);
    return exit_status(end);
  }

  static void cancel(Session& session, const Name& name) {
    try {
      session.call([&](Client& client) { client.control({.action = Control::Action::Cancel, .workloads = {name}}); });
    } catch (const Error& error) {
      // It may have finished in the meantime.
      if (error.code() != Error::Code::Conflict && error.code() != Error::Code::NotFound) throw;
    }
    interruptions = 2;
  }

  void tell_if_waiting(Session& session, const WorkloadRecord& now) {
    if (isatty(STDERR_FILENO) == 0 || now.finished() || now.reason.empty() || interruptions != 0) return;
    if (interactive_ && interactive_->has_started()) return;
    if (std::exchange(told_, now.state + now.reason) == told_) return;
    std::cerr << "berth: " << explanation_text(now.name.name, session.reader().why(now.name));
  }

  JobFlags job_flags_;
  bool with_prefix_ = false;
  bool has_input_ = false;
  bool has_terminal_ = false;
  std::optional<InteractiveRun> interactive_;
  std::string told_;
};

class SubmitCommand final : public Command {
 public:
  void declare(Flags& flags) override {
    job_flags_.declare(flags);
    flags.dry_run(dry_run_, format_);
  }
  std::vector<std::string> implied_flags() override { return job_flags_.take_script(); }

  int run(Session& session) override {
    Job job = job_flags_.job(session);
    job.dry_run = dry_run_;
    const Submitted submitted = submit(session, job);
    if (submitted.outlook) {
      print_dry_run(*submitted.outlook, format_);
    } else {
      std::cout << submitted.name.name << std::endl;
      session.ensure_server();
    }
    return 0;
  }

 private:
  JobFlags job_flags_;
  bool dry_run_ = false;
  std::string format_;
};

}  // namespace

CommandPtr make_run() { return std::make_unique<RunCommand>(); }
CommandPtr make_submit() { return std::make_unique<SubmitCommand>(); }

}  // namespace berth::tools
