#include <nlohmann/json.hpp>

#include "manifests/status.h"

namespace berth::manifests {

using namespace engine;

namespace {

// Each leaves the key out if there is nothing to say.
void put(Json& map, std::string_view key, Json value) {
  if (!value.empty()) map[key] = std::move(value);
}

void put_text(Json& map, std::string_view key, const std::string& text) {
  if (!text.empty()) map[key] = text;
}

void put_time(Json& map, std::string_view key, std::optional<Time> time) {
  if (time) map[key] = format_time(*time);
}

Json write_toleration(const Toleration& toleration) {
  Json written{{"operator", name_of(toleration.test)}};
  put_text(written, "key", toleration.key);
  put_text(written, "value", toleration.value);
  if (toleration.effect) written["effect"] = name_of(*toleration.effect);
  if (toleration.lasts) written["tolerationSeconds"] = toleration.lasts->count();
  return written;
}

Json write_update(const PodSetUpdate& update) {
  Json written{{"name", update.pod_set}};
  put(written, "labels", update.labels);
  put(written, "annotations", update.annotations);
  put(written, "nodeSelector", update.node_selector);
  for (const Toleration& toleration : update.tolerations)
    written["tolerations"].push_back(write_toleration(toleration));
  return written;
}

Json write_checks(const Checks& checks) {
  Json list;
  for (const CheckState& check : checks) {
    Json& written = list.emplace_back(Json{{"name", check.name},
                                           {"state", name_of(check.verdict)},
                                           {"lastTransitionTime", format_time(check.since)},
                                           {"message", check.message}});
    if (check.requeue_after) written["requeueAfterSeconds"] = check.requeue_after->count();
    if (check.retries > 0) written["retryCount"] = check.retries;
    for (const PodSetUpdate& update : check.updates) written["podSetUpdates"].push_back(write_update(update));
  }
  return list;
}

Json write_runs(const IndexSet& set) {
  Json runs;
  for (const auto& [first, end] : set.runs()) runs.push_back({{"first", first}, {"last", end - 1}});
  return runs;
}

Json write_progress(const TaskProgress& progress) {
  Json written = Json::object();
  put(written, "closed", write_runs(progress.closed));
  put(written, "givenUp", write_runs(progress.given_up));
  for (const auto& [task, count] : progress.failures) written["failures"].push_back({{"task", task}, {"count", count}});
  for (const auto& [task, count] : progress.ignored_failures)
    written["ignoredFailures"].push_back({{"task", task}, {"count", count}});
  if (progress.fatal_task) written["fatalTask"] = *progress.fatal_task;
  if (progress.began_after) written["beganAfterMicroseconds"] = progress.began_after->count();
  return written;
}

void write_job_state(const WorkloadStatus& status, Json& own) {
  for (const TaskProgress& progress : status.run.progress) own["progress"].push_back(write_progress(progress));
  for (const auto& [place, until] : status.run.tolerated_until)
    own["tolerated"].push_back({{"podSet", place.first}, {"node", place.second}, {"until", format_time(until)}});
  if (status.run.uncounted_restarts > 0) own["uncountedRestarts"] = status.run.uncounted_restarts;
  if (status.run.restarted_after != Duration(0)) own["restartedAfterMicroseconds"] = status.run.restarted_after.count();
  if (status.ties.awaits_config) own["awaitsConfig"] = true;
  if (const auto& failure = status.run.last_failure)
    own["lastFailure"] = {{"reason", failure->reason}, {"message", failure->message}};
  if (status.run.restarts > 0) own["restarts"] = status.run.restarts;
  for (const auto& [on, uid, name, failed, skipped, outcome] : status.ties.dependencies) {
    own["dependencies"].push_back({{"on", name_of(on)}, {"uid", uid}, {"name", name}, {"failed", failed}});
    if (skipped) own["dependencies"].back()["skipped"] = true;
    if (outcome == Dependency::Outcome::Never) own["dependencies"].back()["never"] = true;
  }
  if (status.ties.throttled) own["throttled"] = true;
  if (status.ties.too_early) own["tooEarly"] = true;
  if (status.ties.behind_namesake) own["behindNamesake"] = true;
  if (status.run.port != 0) own["port"] = status.run.port;
  if (status.run.warned) own["warned"] = true;
  if (status.run.starts_over) own["startsOver"] = true;
  if (status.ties.awaits_reservation) own["awaitsReservation"] = true;
  if (status.run.has_had_its_time) own["hadMinimumRun"] = true;
  if (status.run.clock_delay != Duration(0)) own["clockDelayMicroseconds"] = status.run.clock_delay.count();
}

Json write_queue_state(const WorkloadStatus& status) {
  Json own;
  if (status.run.ending)
    own["ending"] = {{"reason", status.run.ending->reason}, {"message", status.run.ending->message}};
  if (status.turn.parking != Parking::None) own["parking"] = name_of(status.turn.parking);
  if (status.turn.parking == Parking::PassedOver) put_time(own, "passedOverUntil", status.turn.passed_over_until);
  if (const Bookmarks& bookmarks = status.turn.bookmarks; !bookmarks.marks.empty()) {
    Json& written = own["bookmarks"] = {{"recent", bookmarks.recent}, {"outdated", bookmarks.outdated}};
    put_text(written, "option", bookmarks.option);
    for (const auto& [unit, group, flavor] : bookmarks.marks) {
      written["marks"].push_back({{"unit", unit}, {"group", group}, {"flavor", flavor}});
    }
  }
  for (const auto& [uid, attempt] : status.turn.claim) own["claim"].push_back({{"uid", uid}, {"attempt", attempt}});
  if (status.turn.preemptions > 0) own["preemptions"] = status.turn.preemptions;
  put(own, "penalty", write_resources(status.turn.penalty));
  for (const auto& [field, by] : status.admin.settings) own["setByAdmin"][name_of(field)] = by;
  put_text(own, "deletedBy", status.admin.deleted_by);
  if (status.admin.limit_waived) own["limitWaived"] = true;
  put_text(own, "reservedAs", status.admin.reserved_as);
  write_job_state(status, own);
  return own;
}

Json details_of(const Workload& workload, Form form) {
  const WorkloadStatus& status = workload.status;
  Json written;
  put(written, "admissionChecks", write_checks(status.checks));
  for (std::size_t i = 0; i < status.reclaimable.size(); ++i) {
    if (status.reclaimable[i] == 0) continue;
    written["reclaimablePods"].push_back({{"name", workload.pod_sets()[i].name}, {"count", status.reclaimable[i]}});
  }
  if (status.history.requeue_count > 0) written["requeueState"]["count"] = status.history.requeue_count;
  if (status.history.requeue_at) written["requeueState"]["requeueAt"] = format_time(*status.history.requeue_at);
  if (status.history.past_execution > Seconds(0))
    written["accumulatedPastExecutionTimeSeconds"] = status.history.past_execution.count();
  for (const auto& [reason, cause, count] : status.history.evictions) {
    written["schedulingStats"]["evictions"].push_back(
        {{"reason", reason}, {"underlyingCause", cause}, {"count", count}});
  }
  for (const std::string& node : status.run.unhealthy_nodes) written["unhealthyNodes"].push_back({{"name", node}});
  if (form == Form::Exact) put(written, "berth", write_queue_state(status));
  return written;
}

Json write_option(const Option& option, const WorkloadStatus& status, Form form) {
  Json written{{"name", option.name},
               {"rank", option.rank},
               {"flavors", option.flavors},
               {"state", name_of(option.state)},
               {"clockStartedAt", format_time(option.clock_started_at)}};
  put_text(written, "reason", option.reason);
  put_time(written, "activatesAt", option.activates_at);
  put_time(written, "expiresAt", option.expires_at);
  put(written, "admissionChecks", write_checks(option.checks));
  if (form == Form::Kueue) return written;
  put_time(written, "preemptedAt", option.preempted_at);
  if (option.destination) written["destination"] = true;
  if (option.admission && option.admission != status.admission)
    written["admission"] = write_admission(*option.admission, form);
  return written;
}

Json write_pod_run(const Pod& pod, const Workload& workload) {
  Json written{{"podSet", workload.pod_sets()[pod.pod_set].name},
               {"rank", pod.rank},
               {"try", pod.try_number},
               {"state", name_of(pod.state)}};
  put_text(written, "node", pod.node);
  put_text(written, "domain", pod.domain);
  written["task"] = pod.task;
  put(written, "devices", device_texts(pod.devices));
  if (pod.forced) written["forced"] = true;
  if (pod.awaits_hooks) written["awaitsHooks"] = true;
  if (pod.exit_code) written["exitCode"] = *pod.exit_code;
  put_time(written, "startedAt", pod.started_at);
  put_time(written, "endedAt", pod.ended_at);
  return written;
}

void write_exact_parts(const Workload& workload, Json& own) {
  const WorkloadStatus& status = workload.status;
  put_text(own, "submittedBy", workload.submitted_by);
  own["attempts"] = status.history.attempts;
  put_time(own, "firstAdmittedAt", status.history.first_admitted_at);
  own["runner"] = name_of(status.run.runner);
  if (status.run.exit_code) own["exitCode"] = *status.run.exit_code;
  for (const Pod& pod : status.run.pods) own["pods"].push_back(write_pod_run(pod, workload));
}

std::string text_of(const Json& value) { return value.empty() ? "" : value.dump(); }

}  // namespace

Json write_conditions(const Conditions& conditions) {
  Json list;
  for (const auto& [type, status, reason, message, since] : conditions.all()) {
    list.push_back({{"type", type},
                    {"status", name_of(status)},
                    {"reason", reason},
                    {"message", message},
                    {"lastTransitionTime", format_time(since)}});
  }
  return list;
}

Json write_resources(const Resources& resources) {
  Json map;
  for (const auto& [name, quantity] : resources) map[name] = quantity.text();
  return map;
}

Json write_status(const Workload& workload, Form form) {
  const WorkloadStatus& status = workload.status;
  Json written = details_of(workload, form);
  put(written, "conditions", write_conditions(status.conditions));
  if (status.admission) written["admission"] = write_admission(*status.admission, form);
  for (const Option& option : status.options) written["options"].push_back(write_option(option, status, form));
  if (form == Form::Exact) write_exact_parts(workload, written["berth"]);
  return written.is_null() ? Json::object() : written;
}

std::string write_details(const Workload& workload) { return text_of(details_of(workload, Form::Exact)); }

std::string write_checks_text(const Checks& checks) { return text_of(write_checks(checks)); }

}  // namespace berth::manifests
