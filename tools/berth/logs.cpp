// logs and wait.

#include <algorithm>

#include "tools/berth/commands.h"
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
    flags.add("--prefix", query_.with_prefix, "Begin each line with its pod's rank");
  }

  int run(Session& session) override {
    for (const WorkloadRecord& workload : find_workloads(session, name_)) {
      query_.workload_uid = workload.uid;
      query_.flush = !follow_;
      LogFollower logs(session, query_);
      logs.copy();
      if (!follow_) continue;
      watch_until_finished(session, workload, {.on_change = nullptr, .meanwhile = [&] { logs.glance(); }});
      logs.copy();
    }
    return 0;
  }

 private:
  std::string name_;
  bool follow_ = false;
  LogQuery query_;
};

class WaitCommand final : public Command {
 public:
  void declare(Flags& flags) override { flags.add("names", names_, "Workloads", Flags::Need::Required); }

  int run(Session& session) override {
    std::vector<WorkloadRecord> workloads;
    for (const std::string& name : names_)
      std::ranges::move(find_workloads(session, name), std::back_inserter(workloads));
    int status = 0;
    for (const WorkloadRecord& workload : workloads) {
      const WorkloadRecord end = watch_until_finished(session, workload, {});
      report_end(end);
      if (status == 0) status = exit_status(end);
    }
    return status;
  }

 private:
  std::vector<std::string> names_;
};

}  // namespace

CommandPtr make_logs() { return std::make_unique<LogsCommand>(); }
CommandPtr make_wait() { return std::make_unique<WaitCommand>(); }

}  // namespace berth::tools
