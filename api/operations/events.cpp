#include "api/auth/redaction.h"
#include "api/operations/naming.h"
#include "api/operations/operations.h"
#include "storage/records.h"

namespace berth::api {

std::vector<EventRecord> events(SiteStore& store, const Caller& caller, const EventQuery& query) {
  const storage::EventFilter filter{
      .kind = query.kind.empty() ? std::nullopt : std::optional(kind_on_site(store, query.kind)),
      .space = query.space,
      .name = query.name,
      .most = query.most,
      .owner = caller.is_submitter() ? caller.access.user : ""};
  caller.check_namespace(query.space);
  auto found = storage::event_records(store.sql(), filter);
  std::erase_if(found, [&](const EventRecord& event) { return !caller.sees(event.name.space); });
  for (EventRecord& event : found) redact(caller, event);
  return found;
}

}  // namespace berth::api
