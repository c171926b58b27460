#include "api/client/local_database.h"

#include <berth/account.h>

#include <thread>

#include <berth/server.h>
#include "api/auth/redaction.h"
#include "api/client/wire.h"
#include "api/operations/access.h"
#include "api/operations/naming.h"
#include "api/operations/operations.h"
#include "api/operations/receipts.h"
#include "api/operations/site_of_one.h"
#include "storage/records.h"

namespace berth {

std::unique_ptr<Database> Database::open(const std::string& path, const Options& options) {
  auto database = api::open_database(path);
  database->set_clock(options.now);
  if (options.leaves_memory) database->core().leave_memory();
  return database;
}

std::optional<std::string> server_of(const std::string& database) {
  return storage::WriteLock(resolved_path(database)).server();
}

std::string version() { return BERTH_VERSION; }

namespace api {
namespace {

std::optional<Time> optional_time(const std::string& text) {
  const auto time = parse_time(text);
  if (!time && !text.empty())
    throw Error(Error::Code::Invalid, cat(text, " is not a time, such as 2030-01-31T09:00:00Z"));
  return time;
}

}  // namespace

std::unique_ptr<LocalDatabase> open_database(const std::string& path) {
  for (int tries = 0;; ++tries) {
    try {
      return std::make_unique<LocalDatabase>(path);
    } catch (const Error& error) {
      if (error.code() != Error::Code::Served || tries == 1000) throw;
      // It keeps its place if no server of this release would take it.
      state_folder(path);
      if (!ask_to_yield(server_of(path).value_or(""))) throw;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

const std::string& LocalDatabase::actor() {
  if (core_.caller().access.user.empty()) core_.set_caller({{user_name(geteuid()), Role::Admin}});
  return core_.caller().access.user;
}

Applied LocalDatabase::apply(const Apply& request) {
  using manifests::Purpose;
  auto input =
      manifests::read_manifests(request.files, request.keep_status ? Purpose::Import : Purpose::Apply, request.space);
  return written_or_tried(request.dry_run, [&] {
    return only_once<Applied>(core_, request, [&] { return api::apply(core_, std::move(input), request); });
  });
}

Applied LocalDatabase::remove(const Delete& request) {
  return written([&] { return api::remove(core_, request); });
}

Submitted LocalDatabase::submit(const Job& job) {
  return written_or_tried(job.dry_run,
                          [&] { return only_once<Submitted>(core_, job, [&] { return api::submit(core_, job); }); });
}

Applied LocalDatabase::control(const Control& request) {
  return written([&] { return api::control(core_, request); });
}

Applied LocalDatabase::control_nodes(const NodeControl& request) {
  return written_or_tried(request.dry_run, [&] { return api::control_nodes(core_, request); });
}

void LocalDatabase::report(const Report& report) {
  write([&] { api::report(core_, report); });
}

void LocalDatabase::answer(const CheckAnswer& answer) {
  write([&] { api::answer(core_, answer); });
}

Pruned LocalDatabase::prune(const Prune& request) {
  const auto before = optional_time(request.before);
  if (!before) throw Error(Error::Code::Invalid, "pruning needs a time, such as 2030-01-31T09:00:00Z");
  return written([&] { return api::prune(core_, *before, request.dry_run); });
}

CycleReport LocalDatabase::cycle(const Cycle& request) {
  if (request.rounds && core_.store().lock().serving()) {
    throw Error(Error::Code::Conflict, "a server runs this site's cycles to their end, so --rounds has no meaning");
  }
  return scheduler_.cycle(request);
}

std::string LocalDatabase::get(const Query& query) {
  return read([&] { return api::get(core_, query); });
}

std::string LocalDatabase::describe(const Query& query) {
  return read([&] { return api::describe(core_, query); });
}

std::string LocalDatabase::export_all() {
  return read([&] { return api::export_all(core_); });
}

std::vector<WorkloadRecord> LocalDatabase::workloads(const Query& query) {
  return read([&] { return api::workloads(core_, query); });
}

std::optional<WorkloadRecord> LocalDatabase::changed_record(const WorkloadRecord& seen) {
  WorkloadRecord now =
      read([&] { return storage::workload_record(core_.sql(), workload_with_uid(core_, seen.uid)).record; });
  redact(core_.caller(), now);
  const bool same = now.state == seen.state && now.reason == seen.reason && now.pod_runs == seen.pod_runs;
  return same ? std::nullopt : std::optional(std::move(now));
}

WorkloadRecord LocalDatabase::await_change(const WorkloadRecord& seen) {
  if (auto now = changed_record(seen)) return std::move(*now);
  // Only a server can tell of a change, so without one all that is left is to look again.
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  return changed_record(seen).value_or(seen);
}

std::vector<PodRecord> LocalDatabase::pods(const std::string& workload_uid) {
  auto pods = read([&] {
    return storage::pod_records(
        core_.sql(), workload_uid.empty() ? std::nullopt : std::optional(workload_with_uid(core_, workload_uid)));
  });
  std::erase_if(pods, [this](const PodRecord& pod) { return !core_.caller().sees(pod.workload.space); });
  return pods;
}

std::vector<EventRecord> LocalDatabase::events(const EventQuery& query) {
  const Caller& caller = core_.caller();
  const std::string kind(query.kind.empty() ? "" : name_of(parse_kind(query.kind).kind));
  const storage::EventFilter filter{kind,       query.space, query.name,
                                    query.most, 0,           caller.is_submitter() ? caller.access.user : ""};
  caller.check_namespace(query.space);
  auto events = read([&] { return storage::event_records(core_.sql(), filter); });
  std::erase_if(events, [&](const EventRecord& event) { return !caller.sees(event.name.space); });
  for (EventRecord& event : events) redact(caller, event);
  return events;
}

Top LocalDatabase::top() {
  return read([&] { return api::top(core_); });
}

std::vector<UsageRecord> LocalDatabase::usage(const UsageQuery& query) {
  const Time since = optional_time(query.since).value_or(Time());
  const Time until = std::min(optional_time(query.until).value_or(core_.now()), core_.now());
  if (since > until) throw Error(Error::Code::Invalid, "the period ends before it begins");
  return read([&] { return storage::usage_records(core_.sql(), query.by_user, since, until); });
}

Explanation LocalDatabase::why(const Name& workload) {
  return read([&] { return api::why(core_, workload); });
}

LogBatch LocalDatabase::logs(const LogQuery& query) {
  return read([&] { return api::logs(core_, query); });
}

Token LocalDatabase::create_token(const NewToken& request) {
  return written([&] { return api::create_token(core_, request); });
}

std::vector<Token> LocalDatabase::tokens() {
  return read([&] { return api::tokens(core_); });
}

void LocalDatabase::revoke_token(const std::int64_t& id) {
  write([&] { api::revoke_token(core_, id); });
}

void LocalDatabase::grant(const Access& access) {
  write([&] { api::grant(core_, access); });
}

std::vector<Access> LocalDatabase::grants() {
  return read([&] { return storage::list_grants(core_.sql()); });
}

void LocalDatabase::revoke_grant(const std::string& user) {
  write([&] { api::revoke_grant(core_, user); });
}

Access LocalDatabase::whoami() {
  actor();
  return core_.caller().access;
}

void LocalDatabase::set_clock(const std::string& now) { core_.clock().stop(optional_time(now)); }

CycleReport LocalDatabase::drive(Executor& executor) {
  if (!scheduler_.attached_to(&executor)) scheduler_.attach(&executor);
  return scheduler_.step([] {}, [](const std::set<std::string>&) {});
}

bool LocalDatabase::wants_background_server() {
  return read([&] {
    const std::string executor = core_.store().setting("executor");
    return is_site_of_one(core_) && (executor.empty() || executor == "local") && storage::any_active(core_.sql());
  });
}

}  // namespace api
}  // namespace berth
