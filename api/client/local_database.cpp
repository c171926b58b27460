#include <berth/database.h>

#include <thread>

#include "api/client/handover.h"
#include "api/driver/scheduler.h"
#include "api/operations/naming.h"
#include "api/operations/site_of_one.h"
#include "api/operations/verbs.h"

namespace berth {
namespace api {
namespace {

class LocalDatabase final : public Database {
 public:
  LocalDatabase(const std::string& path, const Options& options) : store_(open_store(path)) {
    set_clock(options.now);
    if (options.leaves_memory) store_->leave_memory();
  }

#define BERTH_VERB(method, route, audience, lane, summary, Result, ...) \
  Result method(__VA_OPT__(const __VA_ARGS__& request)) override {      \
    return verbs::method(*store_, caller_ __VA_OPT__(, request));       \
  }
#include <berth/verbs.def>

  CycleReport cycle(const Cycle& request) override { return scheduler_.cycle(request); }

  WorkloadRecord await_change(const WorkloadRecord& seen) override {
    if (auto now = verbs::changed_record(*store_, caller_, seen)) return std::move(*now);
    // Only a server can tell of a change, so without one all that is left is to look again.
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    return verbs::changed_record(*store_, caller_, seen).value_or(seen);
  }

  void set_clock(const std::string& now) override { store_->clock().stop(optional_time(now)); }

  CycleReport drive(Executor& executor) override {
    if (!scheduler_.attached_to(&executor)) scheduler_.attach(&executor);
    return scheduler_.step([] {}, [](const std::set<std::string>&) {});
  }

  bool wants_background_server() override {
    return store_->read([this] { return has_work_for_a_background_server(*store_); });
  }

 private:
  std::unique_ptr<SiteStore> store_;
  Scheduler scheduler_{*store_};
  const Caller caller_ = Caller::this_process();
};

}  // namespace
}  // namespace api

std::unique_ptr<Database> Database::open(const std::string& path, const Options& options) {
  return std::make_unique<api::LocalDatabase>(path, options);
}

std::optional<std::string> server_of(const std::string& database) {
  return storage::WriteLock(resolved_path(database)).server();
}

std::string version() { return BERTH_VERSION; }

}  // namespace berth
