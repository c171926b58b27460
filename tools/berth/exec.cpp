#include <csignal>
#include <future>
#include <list>
#include <mutex>
#include <random>
#include <thread>

#include "base/descriptor.h"
#include "base/signals.h"
#include "tools/berth/commands.h"
#include "tools/berth/flag_values.h"
#include "tools/berth/job_site.h"
#include "tools/berth/output.h"
#include "tools/berth/step_signals.h"
#include "tools/berth/terminal.h"

namespace berth::tools {
namespace {

/// As ssh has it, when there is no status of the command's own.
constexpr int no_status = 255;

/// One of several steps that share this process's output, and so write whole lines.
class LineWriter {
 public:
  explicit LineWriter(std::string prefix) : prefix_(std::move(prefix)) {}

  bool write(StepStream stream, std::string_view bytes) {
    constexpr std::size_t longest_line = 65536;
    const bool is_error = stream == StepStream::Errors;
    std::string& unwritten = unwritten_.at(is_error ? 1 : 0) += bytes;
    const std::size_t lines = unwritten.rfind('\n') + 1;
    return write_first(is_error, unwritten.size() - lines > longest_line ? unwritten.size() : lines);
  }

  void finish() {
    for (const bool is_error : {false, true}) write_first(is_error, std::string::npos);
  }

 private:
  bool write_first(bool is_error, std::size_t count) {
    std::string& unwritten = unwritten_.at(is_error ? 1 : 0);
    std::string text = unwritten.substr(0, count);
    unwritten.erase(0, count);
    if (!prefix_.empty() && !text.empty()) {
      if (text.ends_with('\n')) text.pop_back();
      text = cat(prefix_, join(split(text, '\n'), "\n" + prefix_), '\n');
    }
    static std::mutex output;
    const std::scoped_lock lock(output);
    return write_all(is_error ? STDERR_FILENO : STDOUT_FILENO, text);
  }

  std::string prefix_;
  std::array<std::string, 2> unwritten_;
};

/// The slowest reader sets the pace. Its thread is left behind, since stdin may never end.
void share_input(std::vector<Descriptor> pipes) {
  std::thread([pipes = std::move(pipes)] {
    std::array<char, 65536> block;
    for (ssize_t count = 0; (count = read(STDIN_FILENO, block.data(), block.size())) > 0;) {
      for (const Descriptor& pipe : pipes) write_all(pipe.get(), {block.data(), static_cast<std::size_t>(count)});
    }
  }).detach();
}

class ExecCommand final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.add("name", name_, "A workload that is running (inside a job, the default is that job)");
    flags.add("--rank", rank_, "In this pod (default: 0)", 0);
    flags.add("--all", request_.all_ranks, "In every pod at once");
    flags.add("--pod-set", request_.pod_set, "Of this pod set (default: the first; with --all, each)");
    flags.add("-i,--stdin", has_input_, "Give it this command's input");
    flags.add("-t,--tty", request_.terminal, "Give it a terminal");
    flags.add("--prefix", with_prefix_, "Begin each line of output with its pod's rank");
    flags.add("-e,--env", variables_,
              "NAME=VALUE, or NAME to pass on your own value; it is not stored; may be repeated");
    flags.add("--all-env", all_env_, "Pass on your whole environment, but for what berth has set; it is not stored");
    flags.add("--chdir", directory_, "Run in this folder (default: the pod's)");
    flags.rest(request_.command, 1);
  }

  int run(Session& session) override {
    if (name_.empty() && session.is_in_job())
      name_ = formatted("workload/{}/{}", variable("BERTH_NAMESPACE"), variable("BERTH_WORKLOAD"));
    if (name_.empty() || request_.command.empty())
      throw UsageError("give a workload and a command, as in: berth exec train -- nvidia-smi");
    if (request_.all_ranks && rank_) throw UsageError("give --rank or --all, not both");
    if (request_.terminal && (request_.all_ranks || with_prefix_))
      throw UsageError("a terminal is for one pod, so -t takes neither --all nor --prefix");
    request_.workload = session.workload_name(name_);
    request_.rank = rank_.value_or(0);
    StepOptions options = session.step_options();
    options.environment = given_variables(variables_);
    if (all_env_) options.environment.merge(whole_environment());
    options.directory = directory_;
    attend_here(has_input_, request_.terminal, options);
    std::signal(SIGPIPE, SIG_IGN);
    return attend(add_steps(session), options);
  }

 private:
  struct Attended {
    LineWriter lines;
    Descriptor input{};
    std::unique_ptr<AttachedStep> step;
    std::future<int> status;
  };

  std::vector<StepRecord> add_steps(Session& session) {
    std::random_device chance;
    if (session.is_in_job()) request_.idempotency_key = formatted("step-{}-{}-{}", chance(), chance(), chance());
    session.ensure_server();
    std::vector<StepRecord> steps;
    call_patiently(session, [&](Client& client) { steps = client.add_steps(request_); });
    return steps;
  }

  [[nodiscard]] int attend(const std::vector<StepRecord>& records, const StepOptions& common) const {
    std::list<Attended> all;
    std::vector<AttachedStep*> steps;
    std::vector<Descriptor> inputs;
    for (const StepRecord& record : records) {
      Attended& each = all.emplace_back(Attended{LineWriter(with_prefix_ ? formatted("[{}] ", record.pod.rank) : "")});
      StepOptions options = common;
      if (records.size() > 1 || with_prefix_)
        options.write = [&each](StepStream stream, std::string_view bytes) { return each.lines.write(stream, bytes); };
      if (records.size() > 1 && has_input_) {
        std::tie(each.input, inputs.emplace_back()) = make_pipe();
        options.input = each.input.get();
      }
      steps.push_back((each.step = attach_step(record.id, std::move(options))).get());
    }
    if (!inputs.empty()) share_input(std::move(inputs));
    const StepSignals signals(steps, {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGWINCH});
    for (Attended& each : all) each.status = std::async(std::launch::async, wait_for, std::ref(each));
    int status = 0;
    for (Attended& each : all) {
      const int own = each.status.get();
      if (status == 0) status = own;
    }
    return status;
  }

  static int wait_for(Attended& attended) {
    int status = no_status;
    std::string failure;
    try {
      const auto own = attended.step->wait();
      status = own.value_or(status_after_signal + (StepSignals::latest() != 0 ? StepSignals::latest() : SIGPIPE));
    } catch (const Error& error) {
      failure = formatted("berth: {}\n", printable(error.what()));
    }
    attended.input = Descriptor();
    attended.lines.finish();
    restore_terminal();
    write_all(STDERR_FILENO, failure);
    return status;
  }

  NewSteps request_;
  std::string name_;
  std::optional<int> rank_;
  bool has_input_ = false;
  bool with_prefix_ = false;
  bool all_env_ = false;
  std::vector<std::string> variables_;
  std::string directory_;
};

}  // namespace

CommandPtr make_exec() { return std::make_unique<ExecCommand>(); }

}  // namespace berth::tools
