#include "api/operations/verbs.h"

#include "api/auth/redaction.h"
#include "api/operations/dry_run.h"
#include "api/operations/naming.h"
#include "api/operations/operations.h"
#include "api/operations/receipts.h"
#include "storage/records.h"

namespace berth::api {
namespace {

template <class Result, class Request>
Result write_or_try(SiteStore& store, const Caller& caller,
                    Result (*operation)(SiteStore&, const Caller&, const Request&), const Request& request) {
  const auto work = [&] {
    if constexpr (requires { request.idempotency_key; }) {
      return only_once<Result>(store, request, [&] { return operation(store, caller, request); });
    } else {
      return operation(store, caller, request);
    }
  };
  if constexpr (requires {
                  &Result::outlook;
                  &Request::dry_run;
                }) {
    if (request.dry_run) {
      Result result;
      DryRunResult outlook = dry_run(store, caller, [&] { result = work(); });
      result.outlook = std::move(outlook);
      return result;
    }
  }
  return store.write(caller.name(), work);
}

template <Lane lane>
auto in_transaction(SiteStore& store, const Caller& caller, auto operation, const auto&... request) {
  if constexpr (lane == Lane::Write) {
    return write_or_try(store, caller, operation, request...);
  } else {
    return store.read([&] { return operation(store, caller, request...); });
  }
}

}  // namespace

#define BERTH_VERB(method, route, audience, lane, summary, Result, ...)                                   \
  Result verbs::method(SiteStore& store, const Caller& caller __VA_OPT__(, const __VA_ARGS__& request)) { \
    return in_transaction<Lane::lane>(store, caller, api::method __VA_OPT__(, request));                  \
  }
#include <berth/verbs.def>

std::optional<WorkloadRecord> verbs::changed_record(SiteStore& store, const Caller& caller,
                                                    const WorkloadRecord& seen) {
  WorkloadRecord now = store.read(
      [&] { return storage::workload_record(store.sql(), workload_with_uid(store, caller, seen.uid)).record; });
  redact(caller, now);
  const bool same = now.state == seen.state && now.reason == seen.reason && now.pod_runs == seen.pod_runs;
  return same ? std::nullopt : std::optional(std::move(now));
}

}  // namespace berth::api
