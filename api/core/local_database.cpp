#include "api/core/local_database.h"

#include <berth/server.h>
#include <sys/stat.h>

#include <thread>

#include "api/core/naming.h"
#include "api/core/operations.h"
#include "api/core/site_of_one.h"
#include "storage/records.h"

namespace berth {

std::unique_ptr<Database> Database::open(const std::string& path, const Options& options) {
  auto database = std::make_unique<api::LocalDatabase>(path);
  database->set_clock(options.now);
  return database;
}

std::optional<std::string> server_of(const std::string& database) {
  return storage::WriteLock(storage::resolve(database)).server();
}

std::string state_folder(const std::string& database) {
  std::string folder = storage::resolve(database).string() + ".d";
  if (mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST) checked(-1, "create " + folder);
  return folder;
}

std::string version() { return BERTH_VERSION; }

namespace api {
namespace {

std::optional<engine::Time> optional_time(const std::string& text) {
  const auto time = engine::parse_time(text);
  if (!time && !text.empty())
    throw Error(Error::Code::Invalid, cat(text, " is not a time, such as 2030-01-31T09:00:00Z"));
  return time;
}

}  // namespace

const std::string& LocalDatabase::actor() {
  if (actor_.empty()) actor_ = user_name(geteuid());
  return actor_;
}

Applied LocalDatabase::apply(const Apply& request) {
  using manifests::Purpose;
  auto input =
      manifests::read_manifests(request.files, request.keep_status ? Purpose::Import : Purpose::Apply, request.space);
  return written_or_tried(request.dry_run, [&] { return api::apply(core_, std::move(input), request); });
}

Applied LocalDatabase::remove(const Delete& request) {
  return written([&] { return api::remove(core_, request); });
}

Submitted LocalDatabase::submit(const Job& job) {
  return written_or_tried(job.dry_run, [&] { return api::submit(core_, job); });
}

void LocalDatabase::control(const Control& request) {
  write([&] { api::control(core_, request); });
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

engine::WorkloadId LocalDatabase::workload_with_uid(const std::string& uid) {
  const auto id = storage::find_workload_by_uid(core_.sql(), uid);
  if (!id) throw Error(Error::Code::NotFound, cat("no workload has the uid ", uid));
  return *id;
}

std::optional<WorkloadRecord> LocalDatabase::changed_record(const WorkloadRecord& seen) {
  WorkloadRecord now = read([&] { return storage::workload_record(core_.sql(), workload_with_uid(seen.uid)).record; });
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
  return read([&] {
    return storage::pod_records(core_.sql(),
                                workload_uid.empty() ? std::nullopt : std::optional(workload_with_uid(workload_uid)));
  });
}

std::vector<EventRecord> LocalDatabase::events(const EventQuery& query) {
  const std::string kind(query.kind.empty() ? "" : name_of(parse_kind(query.kind).kind));
  return read([&] { return storage::event_records(core_.sql(), {kind, query.space, query.name, query.most}); });
}

Top LocalDatabase::top() {
  return read([&] { return api::top(core_); });
}

std::vector<UsageRecord> LocalDatabase::usage(const UsageQuery& query) {
  const engine::Time since = optional_time(query.since).value_or(engine::Time());
  const engine::Time until = std::min(optional_time(query.until).value_or(core_.now()), core_.now());
  if (since > until) throw Error(Error::Code::Invalid, "the period ends before it begins");
  return read([&] { return storage::usage_records(core_.sql(), query.by_user, since, until); });
}

Explanation LocalDatabase::why(const Name& workload) {
  return read([&] { return api::why(core_, workload); });
}

std::string LocalDatabase::pods_folder() { return core_.pods_folder(); }

void LocalDatabase::set_clock(const std::string& now) { core_.stop_clock(optional_time(now)); }

CycleReport LocalDatabase::drive(Executor& executor) {
  if (!scheduler_.attached_to(&executor)) scheduler_.attach(&executor);
  const CycleReport report = scheduler_.step([] {});
  scheduler_.take_changed_uids();
  return report;
}

bool LocalDatabase::wants_background_server() {
  return read([&] {
    const std::string executor = core_.store().setting("executor");
    return is_site_of_one(core_) && (executor.empty() || executor == "local") && storage::any_active(core_.sql());
  });
}

}  // namespace api
}  // namespace berth
