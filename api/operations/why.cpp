#include "api/auth/redaction.h"
#include "api/operations/naming.h"
#include "api/operations/operations.h"
#include "engine/explain/explain.h"
#include "storage/records.h"

namespace berth::api {

Explanation why(SiteStore& core, const Name& name) {
  const engine::WorkloadId id = existing_workload(core, name);
  const WorkloadRecord record = storage::workload_record(core.sql(), id).record;
  if (record.finished()) {
    return {record.state, record.reason, cat("it has finished", record.message.empty() ? "" : ": ", record.message)};
  }
  Explanation explanation = engine::explain(core.state(), core.state().workload(id), core.caller().name_filter());
  redact(core.caller(), explanation);
  return explanation;
}

}  // namespace berth::api
