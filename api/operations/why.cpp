#include "api/auth/redaction.h"
#include "api/operations/naming.h"
#include "api/operations/operations.h"
#include "engine/explain/explain.h"
#include "storage/records.h"

namespace berth::api {

Explanation why(SiteStore& store, const Caller& caller, const Name& name) {
  const engine::WorkloadId id = existing_workload(store, caller, name);
  const WorkloadRecord record = storage::workload_record(store.sql(), id).record;
  if (record.finished()) {
    return {.state = record.state,
            .reason = record.reason,
            .summary = formatted("it has finished{}{}", record.message.empty() ? "" : ": ", record.message)};
  }
  Explanation explanation = engine::explain(store.state(), store.state().workload(id), caller.name_filter());
  redact(caller, explanation);
  return explanation;
}

}  // namespace berth::api
