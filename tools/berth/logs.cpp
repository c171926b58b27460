// logs and wait.

#include <unistd.h>

#include <algorithm>
#include <thread>

#include "base/index_list.h"
#include "base/lookup.h"
#include "tools/berth/array_summary.h"
#include "tools/berth/commands.h"
#include "tools/berth/dry_run.h"
#include "tools/berth/flag_values.h"
#include "tools/berth/moment.h"
#include "tools/berth/output.h"
#include "tools/berth/watch.h"

namespace berth::tools {
namespace {

class LogsCommand final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.add("name", name_, "A workload", Flags::Need::Required);
    flags.add("-f,--follow", follow_, "Keep printing until it has finished");
    flags.add("--rank", query_.rank, "Only this pod", 0);
    flags.add("--pod-set", query_.pod_set, "Only this pod set");
    flags.add("--attempt", query_.attempt, "Only this attempt", 1);
    flags.add("--tail", query_.tail, "Only the last lines of each rank", 0);
    flags.add("--failed", query_.failed, "Only the pods, and the tasks of an array, that have failed");
    flags.add("--prefix", query_.with_prefix, "Begin each line with its pod's rank, and its task's index");
  }

  int run(Session& session) override {
    const auto found = find_workloads(session, name_);
    query_.flush = !follow_;
    if (found.size() == 1 && found.front().name.name == session.workload_name(name_).name) {
      print_one(session, found.front());
    } else if (follow_) {
      follow_tasks(session, found);
    } else {
      // What a program gets from a plain `logs` is the output and nothing else.
      const bool marks = query_.with_prefix || query_.tail || query_.failed || isatty(STDOUT_FILENO) != 0;
      for (const WorkloadRecord& task : found) LogFollower(session, query_of(task, marks)).copy();
    }
    return 0;
  }

 private:
  [[nodiscard]] LogQuery query_of(const WorkloadRecord& workload, bool with_index) const {
    LogQuery query = query_;
    query.workload_uid = workload.uid;
    if (with_index) query.label = cat(array_index_of(workload).value());
    return query;
  }

  void print_one(Session& session, const WorkloadRecord& workload) const {
    LogFollower logs(session, query_of(workload, false));
    logs.copy();
    if (!follow_) return;
    watch_until_finished(session, workload, {.on_change = nullptr, .meanwhile = [&] { logs.glance(); }});
    logs.copy();
  }

  void follow_tasks(Session& session, std::vector<WorkloadRecord> tasks) const {
    std::map<std::string, LogFollower> unfinished;
    for (const WorkloadRecord& task : tasks) unfinished.try_emplace(task.uid, session, query_of(task, true));
    for (;;) {
      const auto began = std::chrono::steady_clock::now();
      for (const WorkloadRecord& task : tasks) {
        LogFollower* logs = lookup(unfinished, task.uid);
        if (logs && task.pod_runs > 0) task.finished() ? logs->copy() : logs->glance();
        if (task.finished()) unfinished.erase(task.uid);
      }
      if (std::ranges::all_of(tasks, &WorkloadRecord::finished) || !std::cout) return;
      session.ensure_server();
      session.call([&](Client&) { tasks = find_workloads(session, name_); }, Session::Patience::Long);
      // A large array takes long to list, and its server has others to answer.
      std::this_thread::sleep_for(std::max<std::chrono::nanoseconds>(std::chrono::milliseconds(100),
                                                                     2 * (std::chrono::steady_clock::now() - began)));
    }
  }

  std::string name_;
  bool follow_ = false;
  LogQuery query_;
};

class WaitCommand final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.add("names", names_, "Workloads", Flags::Need::Required);
    flags.add("--timeout", timeout_, "Give up after this long, as in 90s or 1h, and exit with 75");
  }

  int run(Session& session) override {
    const int patience = timeout_.empty() ? -1 : whole_seconds("--timeout", timeout_, parse_integer(timeout_), 0);
    std::vector<std::vector<WorkloadRecord>> all;
    all.reserve(names_.size());
    for (const std::string& name : names_) all.push_back(find_workloads(session, name));
    const auto has_finished = [](const auto& found) { return std::ranges::all_of(found, &WorkloadRecord::finished); };
    if (patience >= 0 && !std::ranges::all_of(all, has_finished)) give_up_after(patience);
    int status = 0;
    for (std::size_t i = 0; i < all.size(); ++i) {
      for (WorkloadRecord& workload : all[i]) {
        workload = watch_until_finished(session, workload, {});
        if (status == 0) status = exit_status(workload);
      }
      report(session, names_[i], all[i]);
    }
    return status;
  }

 private:
  /// Waiting blocks in a call to the server, which nothing else can end.
  void give_up_after(int seconds) const {
    std::thread([seconds, message = formatted("berth: {} had not finished after {}; it goes on\n", join(names_, ", "),
                                              timeout_)] {
      constexpr int timed_out_status = 75;
      std::this_thread::sleep_for(Seconds(seconds));
      std::cerr << message;
      std::_Exit(timed_out_status);
    }).detach();
  }

  static void report(Session& session, const std::string& name, const std::vector<WorkloadRecord>& finished) {
    if (finished.size() == 1) return report_end(finished.front());
    if (finished.empty()) return;
    const Explanation whole = explain_array(session.reader(), finished);
    if (!whole.details.empty()) std::cerr << "berth: " << explanation_text(name, whole);
  }

  std::vector<std::string> names_;
  std::string timeout_;
};

}  // namespace

CommandPtr make_logs() { return std::make_unique<LogsCommand>(); }
CommandPtr make_wait() { return std::make_unique<WaitCommand>(); }

}  // namespace berth::tools
