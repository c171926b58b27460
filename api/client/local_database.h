#pragma once

#include <berth/database.h>

#include "api/driver/scheduler.h"
#include "api/operations/dry_run.h"

namespace berth::api {

/// Each call is a transaction around one of the operations.
class LocalDatabase final : public Database {
 public:
  explicit LocalDatabase(const std::string& path) : core_(path), scheduler_(core_) {}

  SiteStore& core() { return core_; }
  Scheduler& scheduler() { return scheduler_; }

  /// Who makes the calls that follow. At first it is this process's user, as an admin.
  void act_as(Caller caller) { core_.set_caller(std::move(caller)); }

  Applied apply(const Apply& request) override;
  Applied remove(const Delete& request) override;
  Submitted submit(const Job& job) override;
  Applied control(const Control& request) override;
  Applied control_nodes(const NodeControl& request) override;
  void report(const Report& report) override;
  void answer(const CheckAnswer& answer) override;
  Pruned prune(const Prune& request) override;
  CycleReport cycle(const Cycle& request) override;
  std::string get(const Query& query) override;
  std::string describe(const Query& query) override;
  std::string export_all() override;
  std::vector<WorkloadRecord> workloads(const Query& query) override;
  WorkloadRecord await_change(const WorkloadRecord& seen) override;
  std::vector<PodRecord> pods(const std::string& workload_uid) override;
  std::vector<EventRecord> events(const EventQuery& query) override;
  Top top() override;
  std::vector<UsageRecord> usage(const UsageQuery& query) override;
  Explanation why(const Name& workload) override;
  LogBatch logs(const LogQuery& query) override;
  Token create_token(const NewToken& request) override;
  std::vector<Token> tokens() override;
  void revoke_token(const std::int64_t& id) override;
  void grant(const Access& access) override;
  std::vector<Access> grants() override;
  void revoke_grant(const std::string& user) override;
  Access whoami() override;
  void set_clock(const std::string& now) override;
  CycleReport drive(Executor& executor) override;
  bool wants_background_server() override;

  /// The present record, if it is not as `seen`.
  std::optional<WorkloadRecord> changed_record(const WorkloadRecord& seen);

 private:
  const std::string& actor();
  void write(const std::function<void()>& work) { core_.write(actor(), work); }

  template <class Work>
  auto written(const Work& work) {
    decltype(work()) result;
    write([&] { result = work(); });
    return result;
  }

  template <class Work>
  auto written_or_tried(bool is_dry_run, const Work& work) {
    if (!is_dry_run) return written(work);
    decltype(work()) result;
    DryRunResult outlook = dry_run(core_, actor(), [&] { result = work(); });
    result.outlook = std::move(outlook);
    return result;
  }

  template <class Work>
  auto read(const Work& work) {
    decltype(work()) result{};
    core_.read([&] { result = work(); });
    return result;
  }

  SiteStore core_;
  Scheduler scheduler_;
};

/// A file of an older format cannot be migrated under its server, so a background server is asked to make way.
std::unique_ptr<LocalDatabase> open_database(const std::string& path);

}  // namespace berth::api
