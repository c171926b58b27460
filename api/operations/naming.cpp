#include "api/operations/naming.h"

#include "base/names.h"
#include "storage/load.h"
#include "storage/records.h"

namespace berth::api {

using namespace engine;

namespace {

[[noreturn]] void missing(const ObjectKey& key) {
  throw Error(Error::Code::NotFound, formatted("{} does not exist", key.text()));
}

}  // namespace

KindName parse_kind(std::string_view word) {
  if (const auto name = kind_named(word)) {
    const auto kind = from_name<Kind>(*name);
    return kind ? KindName{*kind} : KindName{.kind = Kind::Workload, .origin = from_name<Origin>(*name)};
  }
  const std::string guess = suggestion(lowercase(word), names_of(Kind{}));
  throw Error(Error::Code::Invalid,
              formatted("there is no kind {}{}", word,
                        guess.empty() ? formatted("; for a workload, write wl {}", word) : guess));
}

Kind kind_on_site(SiteStore& store, std::string_view word) {
  const Kind kind = parse_kind(word).kind;
  return kind == Kind::PriorityClass && !storage::has_more_than(store.sql(), kind, 0) ? Kind::WorkloadPriorityClass
                                                                                      : kind;
}

ObjectKey key_of(Kind kind, const Name& name) {
  return {
      .kind = kind,
      .name = {.name = kind == Kind::Configuration ? "" : name.name, .space = is_namespaced(kind) ? name.space : ""}};
}

Name name_in(const Query& query) {
  if (query.space.empty() && is_namespaced(parse_kind(query.kind).kind)) {
    throw Error(Error::Code::Invalid, "a name needs one namespace, not all");
  }
  return {.name = query.name, .space = query.space};
}

storage::StoredObject existing_object(SiteStore& store, const Caller& caller, const ObjectKey& key) {
  caller.check_namespace(key.name.space);
  auto stored = storage::find_object(store.sql(), key);
  if (!stored) missing(key);
  return std::move(*stored);
}

std::vector<WorkloadId> existing_workloads(SiteStore& store, const Caller& caller, const Name& name) {
  caller.check_namespace(name.space);
  if (const auto id = storage::find_workload(store.sql(), name)) return {*id};
  auto tasks = storage::array_tasks(store.sql(), name);
  if (tasks.empty()) missing(key_of(Kind::Workload, name));
  return tasks;
}

WorkloadId existing_workload(SiteStore& store, const Caller& caller, const Name& name) {
  caller.check_namespace(name.space);
  if (const auto id = storage::find_workload(store.sql(), name)) return *id;
  const WorkloadRecord first =
      storage::workload_record(store.sql(), existing_workloads(store, caller, name).front()).record;
  throw Error(Error::Code::Invalid,
              formatted("{} is an array; name one of its tasks, such as {}", name.name, first.name.name));
}

const Workload& unfinished_workload(SiteStore& store, const Caller& caller, const Name& name) {
  const Workload* workload = lookup(store.state().site().workloads, existing_workload(store, caller, name));
  if (workload && !workload->finished()) return *workload;
  throw Error(Error::Code::Conflict, formatted("workload {}/{} has finished already", name.space, name.name));
}

WorkloadId workload_with_uid(SiteStore& store, const Caller& caller, const std::string& uid) {
  const auto id = storage::find_workload_by_uid(store.sql(), uid);
  if (!id || (caller.is_submitter() && !caller.sees(storage::workload_record(store.sql(), *id).record.name.space)))
    throw Error(Error::Code::NotFound, formatted("no workload has the uid {}", uid));
  return *id;
}

Workload inspected_workload(SiteStore& store, const Caller& caller, const Name& name) {
  Workload workload = storage::load_workload(store.sql(), store.definitions(), existing_workload(store, caller, name));
  caller.check_inspection(workload.name, workload.submitted_by);
  return workload;
}

std::vector<WorkloadId> own_workloads(SiteStore& store, const Caller& caller, const Name& name) {
  auto ids = existing_workloads(store, caller, name);
  if (caller.access.role == Role::Admin) return ids;
  for (const WorkloadId id : ids) {
    caller.check_ownership(name, storage::submitter_of(store.sql(), id));
  }
  return ids;
}

void set_priority(WorkloadSpec& spec, const std::string& priority, const Objects& objects) {
  const auto number = parse_integer(priority);
  const PriorityClass* named = lookup(objects.priority_classes, priority);
  if (number ? *number != static_cast<int>(*number) : !named) {
    throw Error(Error::Code::Invalid,
                formatted("priority {} is neither a 32-bit number nor a WorkloadPriorityClass", priority));
  }
  spec.priority = number ? static_cast<int>(*number) : named->value;
  spec.priority_class = number ? "" : priority;
  spec.priority_class_kind = PriorityClassKind::WorkloadPriorityClass;
}

std::optional<Time> optional_time(const std::string& text) {
  const auto time = parse_time(text);
  if (!time && !text.empty())
    throw Error(Error::Code::Invalid, formatted("{} is not a time, such as 2030-01-31T09:00:00Z", text));
  return time;
}

bool has_workload(SiteStore& store, const Name& name) { return storage::find_workload(store.sql(), name).has_value(); }

std::string uid_of(SiteStore& store, const Caller& caller, const Name& name) {
  return storage::workload_record(store.sql(), existing_workload(store, caller, name)).record.uid;
}

}  // namespace berth::api
