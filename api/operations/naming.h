#pragma once

// From the names that users give to the things that they mean. Each throws Error if there is no such thing, or if
// it lies in a namespace that the caller may not see.

#include <berth/requests.h>

#include "api/auth/caller.h"
#include "api/transaction/site_store.h"

namespace berth::api {

/// Job and JobSet are kinds of Workload.
struct KindName {
  engine::Kind kind = engine::Kind::Workload;
  std::optional<engine::Origin> origin;
};

KindName parse_kind(std::string_view word);
/// On a site without a PriorityClass, that word is short for WorkloadPriorityClass.
engine::Kind kind_on_site(SiteStore& store, std::string_view word);
engine::ObjectKey key_of(engine::Kind kind, const Name& name);

Name name_in(const Query& query);

storage::StoredObject existing_object(SiteStore& store, const Caller& caller, const engine::ObjectKey& key);
engine::WorkloadId existing_workload(SiteStore& store, const Caller& caller, const Name& name);

/// The workload, or the tasks of the array.
std::vector<engine::WorkloadId> existing_workloads(SiteStore& store, const Caller& caller, const Name& name);
const engine::Workload& unfinished_workload(SiteStore& store, const Caller& caller, const Name& name);

/// Deleted ones too.
engine::WorkloadId workload_with_uid(SiteStore& store, const Caller& caller, const std::string& uid);

/// Finished or not, and only if the caller may read it whole.
engine::Workload inspected_workload(SiteStore& store, const Caller& caller, const Name& name);

/// As existing_workloads(), and only if all are the caller's to change.
std::vector<engine::WorkloadId> own_workloads(SiteStore& store, const Caller& caller, const Name& name);

/// Sets a number, or a WorkloadPriorityClass and its value.
void set_priority(engine::WorkloadSpec& spec, const std::string& priority, const engine::Objects& objects);

/// Nothing for empty text.
std::optional<Time> optional_time(const std::string& text);

bool has_workload(SiteStore& store, const Name& name);
/// Of a workload that is no array.
std::string uid_of(SiteStore& store, const Caller& caller, const Name& name);

}  // namespace berth::api
