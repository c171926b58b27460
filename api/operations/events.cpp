#include "api/auth/redaction.h"
#include "api/operations/lists.h"
#include "api/operations/naming.h"
#include "storage/records.h"

namespace berth::api {

void list_events(SiteStore& store, const Caller& caller, const EventQuery& query, const Sink<EventRecord>& take) {
  const storage::EventFilter filter{
      .kind = query.kind.empty() ? std::nullopt : std::optional(kind_on_site(store, query.kind)),
      .space = query.space,
      .name = query.name,
      .most = query.most,
      .owner = caller.is_submitter() ? caller.access.user : ""};
  caller.check_namespace(query.space);
  for (const std::int64_t seq : storage::find_events(store.sql(), filter)) {
    EventRecord event = storage::event_record(store.sql(), seq);
    if (!caller.sees(event.name.space)) continue;
    redact(caller, event);
    take(std::move(event));
  }
}

std::vector<EventRecord> events(SiteStore& store, const Caller& caller, const EventQuery& query) {
  std::vector<EventRecord> found;
  list_events(store, caller, query, [&](EventRecord event) { found.push_back(std::move(event)); });
  return found;
}

}  // namespace berth::api
