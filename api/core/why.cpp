#include "api/core/naming.h"
#include "api/core/operations.h"
#include "engine/explain/explain.h"
#include "storage/records.h"

namespace berth::api {

Explanation why(Core& core, const Name& name) {
  const engine::WorkloadId id = existing_workload(core, name);
  const WorkloadRecord record = storage::workload_record(core.sql(), id).record;
  if (record.finished()) {
    return {record.state, record.reason, cat("it has finished", record.message.empty() ? "" : ": ", record.message)};
  }
  return engine::explain(core.state(), core.state().workload(id));
}

}  // namespace berth::api
