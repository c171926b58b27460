#include <iostream>

#include "base/descriptor.h"
#include "tools/berth/commands.h"
#include "tools/berth/moment.h"
#include "tools/berth/output.h"

namespace berth::tools {
namespace {

class PruneCommand final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.add("--before,--older-than", before_,
              "Erase what finished before this date or time, or longer ago than this, as in 2030-01-31 or 90d",
              Flags::Need::Required);
    flags.add("--dry-run", dry_run_, "Say how many workloads would go, and erase nothing");
  }

  int run(Session& session) override {
    const auto before = moment("--before", before_, session);
    if (!before) throw UsageError("--before is empty");
    const std::string& path = session.database_path();
    if (!path.empty()) checked(access(path.c_str(), F_OK), "prune " + path);
    const Prune request{.before = format_time(*before), .dry_run = dry_run_};
    std::int64_t workloads = 0;
    for (Pruned batch{.more = true}; batch.more; workloads += batch.workloads) {
      session.call([&](Client& client) { batch = client.prune(request); });
      print_warnings(batch.warnings);
    }
    std::cout << (dry_run_ ? "would erase " : "erased ") << counted(workloads, "workload") << " that finished before "
              << format_second(*before) << '\n';
    return 0;
  }

 private:
  std::string before_;
  bool dry_run_ = false;
};

}  // namespace

CommandPtr make_prune() { return std::make_unique<PruneCommand>(); }

}  // namespace berth::tools
