#include "api/operations/naming.h"
#include "api/operations/operations.h"
#include "engine/commands/commands.h"

namespace berth::api {

void report(SiteStore& store, const Caller& caller, const Report& report) {
  engine::report(store.state(), unfinished_workload(store, caller, report.workload), report.event, report.exit_code);
}

}  // namespace berth::api
