#include "api/operations/naming.h"
#include "api/operations/operations.h"
#include "storage/records.h"

namespace berth::api {

std::vector<UsageRecord> usage(SiteStore& store, const Caller& /*caller*/, const UsageQuery& query) {
  const Time since = optional_time(query.since).value_or(Time());
  const Time until = std::min(optional_time(query.until).value_or(store.now()), store.now());
  if (since > until) throw Error(Error::Code::Invalid, "the period ends before it begins");
  return storage::usage_records(store.sql(), query.by_user, since, until);
}

}  // namespace berth::api
