#include "api/driver/event_deliveries.h"

#include <nlohmann/json.hpp>

#include "api/driver/hook_task.h"
#include "base/described_json.h"
#include "base/event_json.h"
#include "storage/records.h"
#include "storage/revisions.h"

namespace berth::api {

using namespace engine;

namespace {

/// What the job has asked to be told of this event. An array begins with its first task, and ends with its last.
std::optional<Occasion> occasion_of(SiteStore& store, const EventRecord& event, WorkloadId id, const Definition& job) {
  const auto wanted = [&](Occasion each) { return contains(job.notify_on, each) ? std::optional(each) : std::nullopt; };
  const bool is_task = job.run.array.has_value();
  if (job.notify_on.empty()) return std::nullopt;
  if (action_of(event) == EventAction::Released && !is_task) return wanted(Occasion::Requeue);
  if (action_of(event) == EventAction::Started &&
      (!is_task || storage::is_first_start_of_array(store.sql(), id, event.seq)))
    return wanted(Occasion::Begin);
  if (action_of(event) != EventAction::Finished ||
      (is_task && !storage::is_last_end_of_array(store.sql(), id, event.seq)))
    return std::nullopt;
  const bool has_failed = is_task ? !storage::unsuccessful_ends(store.sql(), id, true).empty()
                                  : event.reason != name_of(WorkloadState::Succeeded);
  return has_failed && (wanted(Occasion::Fail) || wanted(Occasion::End)) ? Occasion::Fail : wanted(Occasion::End);
}

void add_workload(SiteStore& store, const EventRecord& event, WorkloadId id, Json& subject, Environment& variables) {
  const storage::ListedWorkload listed = storage::workload_record(store.sql(), id);
  const WorkloadRecord& record = listed.record;
  subject["workload"] = {{"id", record.id},
                         {"submittedBy", record.submitted_by},
                         {"queue", record.local_queue},
                         {"state", record.state},
                         {"exitCode", to_tree(record.exit_code)}};
  variables.insert({{"BERTH_WORKLOAD", event.name.name},
                    {"BERTH_SUBMITTER", record.submitted_by},
                    {"BERTH_EXIT_CODE", record.exit_code ? cat(*record.exit_code) : ""}});
  const auto definition = store.definitions().load(listed.definition);
  const auto occasion = occasion_of(store, event, id, *definition);
  if (!occasion) return;
  const std::string& address = definition->notify.empty() ? record.submitted_by : definition->notify;
  const std::string& job = definition->run.array ? definition->run.array->name : event.name.name;
  subject["notify"] = {{"address", address}, {"on", name_of(*occasion)}, {"job", job}};
  variables.insert(
      {{"BERTH_NOTIFY", address}, {"BERTH_NOTIFY_ON", cat(name_of(*occasion))}, {"BERTH_NOTIFY_JOB", job}});
}

Delivery delivery_of(SiteStore& store, const std::string& hook, const EventRecord& event) {
  Json subject = event_json(event);
  subject["when"] = name_of(Hook::When::Event);
  Environment variables{{"PATH", hook_path}, {"BERTH_HOOK", hook}, {"BERTH_SEQ", cat(event.seq)}};
  for (const char* key : {"when", "at", "actor", "kind", "namespace", "name", "uid", "action", "reason"})
    variables["BERTH_" + uppercase(key)] = subject[key];
  if (const auto id =
          event.kind == name_of(Kind::Workload) ? storage::find_workload_by_uid(store.sql(), event.uid) : std::nullopt)
    add_workload(store, event, *id, subject, variables);
  return {.seq = event.seq,
          .variables = std::move(variables),
          .input = subject.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n"};
}

}  // namespace

EventSearch next_delivery(SiteStore& store, const std::string& name, const Hook& hook, std::int64_t after_seq) {
  constexpr std::int64_t most_in_a_search = 10'000;
  const std::int64_t latest = storage::site_revision(store.sql());
  const std::int64_t last = std::min(latest, after_seq + most_in_a_search);
  const auto event = storage::next_event_for(store.sql(), hook, after_seq, last);
  if (!event) return {.passed_seq = last, .has_more = last < latest};
  return {.found = delivery_of(store, name, *event), .passed_seq = event->seq - 1};
}

std::optional<HookPlace> place_of_hook(SiteStore& store, const std::string& name) {
  return storage::hook_place(store.sql(), name);
}

void store_place_of_hook(SiteStore& store, const std::string& name, const HookPlace& place) {
  storage::move_hook(store.sql(), name, place);
}

}  // namespace berth::api
