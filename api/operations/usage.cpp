#include "api/operations/naming.h"
#include "api/operations/operations.h"
#include "storage/history.h"

namespace berth::api {
namespace {

std::pair<Time, Time> period_of(const UsageQuery& query, Time now) {
  const Time since = optional_time(query.since).value_or(Time());
  const Time until = std::min(optional_time(query.until).value_or(now), now);
  if (since > now) throw Error(Error::Code::Invalid, "the period begins in the future");
  if (since > until) throw Error(Error::Code::Invalid, "the period ends before it begins");
  return {since, until};
}

}  // namespace

std::vector<UsageRecord> usage(SiteStore& store, const Caller& /*caller*/, const UsageQuery& query) {
  const auto [since, until] = period_of(query, store.now());
  return storage::usage_records(store.sql(), query, since, until);
}

std::vector<EfficiencyRecord> efficiency(SiteStore& store, const Caller& /*caller*/, const UsageQuery& query) {
  const auto [since, until] = period_of(query, store.now());
  return storage::efficiency_records(store.sql(), query, since, until);
}

}  // namespace berth::api
