#include <nlohmann/json.hpp>

#include "manifests/selectors.h"
#include "manifests/status.h"

namespace berth::manifests {

using namespace engine;

namespace {

std::size_t index(const Field& field) { return static_cast<std::size_t>(field.integer(0)); }

PodSetUpdate read_update(const Field& field, const Workload& workload) {
  field.expect({"name", "labels", "annotations", "nodeSelector", "tolerations"});
  return {.pod_set = workload.pod_sets()[read_pod_set_name(field["name"], workload.pod_sets())].name,
          .labels = read_labels(field["labels"]),
          .annotations = read_annotations(field["annotations"]),
          .node_selector = read_labels(field["nodeSelector"]),
          .tolerations = read_checked_tolerations(field["tolerations"])};
}

Checks read_checks(const Field& list, const Workload& workload) {
  Checks checks;
  Distinct names;
  for (const Field& item : list.items(0, 64)) {
    item.expect(
        {"name", "state", "lastTransitionTime", "message", "requeueAfterSeconds", "retryCount", "podSetUpdates"});
    CheckState check{.name = names.add(item["name"], item["name"].text(subdomain)),
                     .verdict = item["state"].choice<Verdict>(),
                     .since = item["lastTransitionTime"].time(),
                     .message = item["message"].optional_text(),
                     .retries = item["retryCount"].optional_integer(0).value_or(0)};
    if (const Field delay = item["requeueAfterSeconds"]) check.requeue_after = Seconds(delay.integer(0));
    for (const Field& update : item["podSetUpdates"].items()) check.updates.push_back(read_update(update, workload));
    checks.push_back(std::move(check));
  }
  return checks;
}

void read_queue_state(const Field& own, WorkloadStatus& status) {
  if (const Field ending = own["ending"])
    status.run.ending = {.reason = ending["reason"].text(), .message = ending["message"].optional_text()};
  if (const Field parking = own["parking"]) status.turn.parking = parking.choice<Parking>();
  status.turn.passed_over_until = own["passedOverUntil"].optional_time();
  const Field bookmarks = own["bookmarks"];
  for (const Field& mark : bookmarks["marks"].items()) {
    status.turn.bookmarks.marks.push_back(
        {.unit = index(mark["unit"]), .group = index(mark["group"]), .flavor = index(mark["flavor"])});
  }
  status.turn.bookmarks.option = bookmarks["option"].optional_text();
  status.turn.bookmarks.recent = bookmarks["recent"].boolean_or(false);
  status.turn.bookmarks.outdated = bookmarks["outdated"].boolean_or(false);
  for (const Field& victim : own["claim"].items())
    status.turn.claim.push_back({.uid = victim["uid"].text(), .attempt = victim["attempt"].integer(1)});
  status.turn.preemptions = own["preemptions"].optional_integer(0).value_or(0);
  status.turn.penalty = read_resources(own["penalty"]);
  for (const std::string_view field : names_of(AdminSetting::Field{})) {
    if (const Field by = own["setByAdmin"][field])
      status.admin.settings.push_back({.field = from_name<AdminSetting::Field>(field).value(), .by = by.text()});
  }
  status.admin.deleted_by = own["deletedBy"].optional_text();
  status.admin.limit_waived = own["limitWaived"].boolean_or(false);
  status.admin.reserved_as = own["reservedAs"].optional_text();
}

IndexSet read_runs(const Field& runs) {
  IndexSet set;
  for (const Field& run : runs.items())
    set.insert(run["first"].integer(0), run["last"].integer(run["first"].integer(0), Field::largest_int - 1) + 1);
  return set;
}

TaskProgress read_progress(const Field& item) {
  TaskProgress progress{.closed = read_runs(item["closed"]),
                        .given_up = read_runs(item["givenUp"]),
                        .fatal_task = item["fatalTask"].optional_integer(0)};
  for (const Field& each : item["failures"].items())
    progress.failures[each["task"].integer(0)] = each["count"].integer(1);
  for (const Field& each : item["ignoredFailures"].items())
    progress.ignored_failures[each["task"].integer(0)] = each["count"].integer(1);
  if (const Field began = item["beganAfterMicroseconds"]) progress.began_after = Duration(began.long_integer());
  return progress;
}

void read_job_state(const Field& own, Workload& workload) {
  WorkloadStatus& status = workload.status;
  for (const Field& item : own["progress"].items(0, workload.pod_sets().size()))
    status.run.progress.push_back(read_progress(item));
  for (const Field& item : own["tolerated"].items()) {
    const int pod_set = item["podSet"].integer(0, static_cast<int>(workload.pod_sets().size()) - 1);
    status.run.tolerated_until[{pod_set, item["node"].text()}] = item["until"].time();
  }
  status.run.uncounted_restarts = own["uncountedRestarts"].optional_integer(0).value_or(0);
  if (const Field after = own["restartedAfterMicroseconds"])
    status.run.restarted_after = Duration(after.long_integer());
  status.ties.awaits_config = own["awaitsConfig"].boolean_or(false);
  if (const Field failure = own["lastFailure"])
    status.run.last_failure = {.reason = failure["reason"].text(), .message = failure["message"].text()};
  status.run.restarts = own["restarts"].optional_integer(0).value_or(0);
  for (const Field& item : own["dependencies"].items()) {
    status.ties.dependencies.push_back(
        {.on = item["on"].choice<Dependency::On>(),
         .uid = item["uid"].optional_text(),
         .name = item["name"].text(),
         .failed = item["failed"].boolean(),
         .skipped = item["skipped"].boolean_or(false),
         .outcome = item["never"].boolean_or(false) ? Dependency::Outcome::Never : Dependency::Outcome::Open});
  }
  status.ties.throttled = own["throttled"].boolean_or(false);
  status.ties.too_early = own["tooEarly"].boolean_or(false);
  status.ties.behind_namesake = own["behindNamesake"].boolean_or(false);
  status.run.port = own["port"].optional_integer(0).value_or(0);
  status.run.warned = own["warned"].boolean_or(false);
  status.run.starts_over = own["startsOver"].boolean_or(false);
  status.ties.awaits_reservation = own["awaitsReservation"].boolean_or(false);
  status.run.has_had_its_time = own["hadMinimumRun"].boolean_or(false);
  if (const Field delay = own["clockDelayMicroseconds"]) status.run.clock_delay = Duration(delay.long_integer());
}

void read_details(const Field& field, Workload& workload) {
  WorkloadStatus& status = workload.status;
  status.checks = read_checks(field["admissionChecks"], workload);
  for (const Field& item : field["reclaimablePods"].items()) {
    item.expect({"name", "count"});
    const std::size_t pod_set = read_pod_set_name(item["name"], workload.pod_sets());
    status.reclaimable.resize(workload.pod_sets().size());
    status.reclaimable[pod_set] = item["count"].integer(0, workload.pod_sets()[pod_set].count);
  }
  field["requeueState"].expect({"count", "requeueAt"});
  status.history.requeue_count = field["requeueState"]["count"].optional_integer(0).value_or(0);
  status.history.requeue_at = field["requeueState"]["requeueAt"].optional_time();
  status.history.past_execution = Seconds(field["accumulatedPastExecutionTimeSeconds"].optional_integer(0).value_or(0));
  for (const Field& item : field["schedulingStats"]["evictions"].items()) {
    status.history.evictions.push_back({.reason = item["reason"].text(),
                                        .cause = item["underlyingCause"].optional_text(),
                                        .count = item["count"].integer(0)});
  }
  for (const Field& item : field["unhealthyNodes"].items(0, 8))
    status.run.unhealthy_nodes.push_back(item["name"].text());
  read_queue_state(field["berth"], status);
  read_job_state(field["berth"], workload);
}

Option read_option(const Field& field, const Workload& workload) {
  Option option{.name = field["name"].text(subdomain),
                .rank = field["rank"].integer(0),
                .flavors = field["flavors"].texts(&subdomain),
                .state = field["state"].choice<OptionState>(),
                .reason = field["reason"].optional_text(),
                .clock_started_at = field["clockStartedAt"].time(),
                .activates_at = field["activatesAt"].optional_time(),
                .expires_at = field["expiresAt"].optional_time(),
                .preempted_at = field["preemptedAt"].optional_time(),
                .destination = field["destination"].boolean_or(false),
                .checks = read_checks(field["admissionChecks"], workload)};
  if (option.state < OptionState::QuotaReserved || option.state == OptionState::Deactivated) return option;
  const AdmissionPtr& leading = workload.status.admission;
  field.check(leading != nullptr, "holds quota, but the workload has no admission");
  option.admission =
      leading->option == option.name
          ? leading
          : std::make_shared<Admission>(read_admission(field["admission"].required(), workload.pod_sets(), {}));
  return option;
}

Pod read_pod_run(const Field& field, const Workload& workload) {
  field.check(workload.holds_quota(), "the workload holds no quota");
  const std::size_t pod_set = read_pod_set_name(field["podSet"], workload.pod_sets());
  const int rank = field["rank"].integer(0, workload.status.admission->pod_sets[pod_set].count - 1);
  const auto& earlier = workload.status.run.pods;
  field.check(earlier.empty() || std::pair(earlier.back().pod_set, earlier.back().rank) < std::pair(pod_set, rank),
              "pods must be in order of pod set and rank");
  field["task"].check(field["task"].integer(0) < task_count(workload, pod_set), "the pod set has no such task");
  return {.attempt = workload.status.admission->attempt,
          .pod_set = pod_set,
          .rank = rank,
          .try_number = field["try"].integer(1),
          .node = field["node"].optional_text(),
          .domain = field["domain"].optional_text(),
          .state = field["state"].choice<PodState>(),
          .exit_code = field["exitCode"].optional_integer(),
          .started_at = field["startedAt"].optional_time(),
          .ended_at = field["endedAt"].optional_time(),
          .task = field["task"].integer(0),
          .devices = parse_devices(field["devices"].texts(&device_text)),
          .forced = field["forced"].boolean_or(false),
          .awaits_hooks = field["awaitsHooks"].boolean_or(false) && field["endedAt"]};
}

void read_exact_parts(const Field& field, Workload& workload) {
  WorkloadStatus& status = workload.status;
  const Field own = field["berth"];
  workload.submitted_by = own["submittedBy"].optional_text();
  status.history.attempts = own["attempts"].integer(status.history.attempts);
  status.history.first_admitted_at = own["firstAdmittedAt"].optional_time();
  status.run.runner = own["runner"].choice<Runner>();
  status.run.exit_code = own["exitCode"].optional_integer();
  for (const Field& item : field["options"].items()) status.options.push_back(read_option(item, workload));
  for (const Field& item : own["pods"].items()) status.run.pods.push_back(read_pod_run(item, workload));
}

void read_reservation(const Field& field, Workload& workload) {
  WorkloadStatus& status = workload.status;
  const Field admission = field["admission"];
  const Condition* reserved = status.conditions.if_true(condition::quota_reserved);
  admission.check(admission || !reserved, "is required while QuotaReserved is True");
  if (!reserved) return;
  const Time since = reserved->since;
  if (placement_is_delayed(admission)) {
    return status.conditions.set_false(condition::quota_reserved, "PendingEvaluation", since);
  }
  status.admission = std::make_shared<Admission>(read_admission(admission, workload.pod_sets(), since));
  status.history.attempts = status.admission->attempt;
}

}  // namespace

bool read_status(const Field& status, Workload& workload) {
  if (status.reading().old_version)
    status.rename("accumulatedPastExexcutionTimeSeconds", "accumulatedPastExecutionTimeSeconds");
  status.expect({"conditions", "admission", "admissionChecks", "reclaimablePods", "requeueState", "resourceRequests",
                 "accumulatedPastExecutionTimeSeconds", "schedulingStats", "unhealthyNodes", "options", "berth"},
                {"preemptionGates", "nominatedClusterNames", "clusterName"});
  workload.status.conditions = read_conditions(status["conditions"]);
  read_reservation(status, workload);
  read_details(status, workload);
  if (status["berth"]) read_exact_parts(status, workload);
  return static_cast<bool>(status["berth"]);
}

void parse_details(const std::string& text, Workload& workload) {
  if (text.empty()) return;
  Json details = Json::parse(text);
  read_details(Field(details, {}), workload);
}

Checks parse_checks(const std::string& text, const Workload& workload) {
  if (text.empty()) return {};
  Json list = Json::parse(text);
  return read_checks(Field(list, {}), workload);
}

}  // namespace berth::manifests
