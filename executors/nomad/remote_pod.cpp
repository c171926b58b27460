#include "executors/nomad/remote_pod.h"

#include "base/account.h"
#include "base/log.h"
#include "base/text.h"
#include "executors/nomad/job.h"
#include "executors/pod/container.h"
#include "executors/pod/notices.h"
#include "executors/pod/pod_commands.h"
#include "executors/pod/pod_script.h"
#include "executors/pod/rules.h"

namespace berth::nomad {
namespace {

using namespace std::chrono_literals;
using Phase = Allocation::Phase;

constexpr auto longest_placement = 30s;
constexpr auto longest_errand = 15s;

/// An allocation that was being planned when its job was deleted can still appear.
constexpr auto longest_planning = 2s;

PodEvent event_now(const PodId& pod, PodEvent::Kind kind, std::optional<int> exit_code = std::nullopt) {
  return {.id = pod, .kind = kind, .at = std::chrono::system_clock::now(), .exit_code = exit_code};
}

}  // namespace

void RemotePod::start(Launch launch) {
  if (!launch_ && !launch.secret_variables.empty())
    deliveries_.add({.command = pod::take_secrets_command(), .input = pod::secrets_text(launch), .is_secrets = true});
  if (settings_.runs_as_root()) pod::drop_unused_images(launch, settings_.uses_all_images);
  launch_ = std::move(launch);
}

void RemotePod::stop(Stop order) {
  if (!stop_ && order.warning_signal != 0) signal(order.warning_signal);
  if (!stop_) stopping_since_ = Steady::now();
  stop_ = std::move(order);
}

void RemotePod::signal(int signal) { deliveries_.add({.command = pod::signal_command(signal)}); }

std::optional<PodEvent> RemotePod::deliver(const Allocation& allocation) {
  send_signals_by_errand(allocation);
  const auto refused = deliveries_.advance(allocation.id, user());
  if (!refused) return std::nullopt;
  if (!refused->is_secrets) {
    signals_by_errand_.push_back(refused->command);
  } else if (pod::waits_for_secrets(launch_.value()) && !launch_->started_before) {
    return fail(formatted("--all-env: {}", exec_refusal));
  } else {
    log_warning(formatted("jobs get no credential, and take no steps: {}", exec_refusal));
  }
  return std::nullopt;
}

/// In order, and each until its errand has run, since Nomad may fail to take or to start one.
void RemotePod::send_signals_by_errand(const Allocation& allocation) {
  constexpr int most_tries = 3;
  while (!signals_by_errand_.empty()) {
    const std::string purpose = cat("signal-", signal_errands_, '-', known_since_);
    const auto end = cluster_.end_of_errand(errand_id(id_, purpose));
    if (!end) return send_errand(purpose, allocation, pod::from_an_errand(signals_by_errand_.front(), allocation.id));
    ++signal_errands_;
    if (end == ErrandEnd::Failed && ++failed_signal_errands_ < most_tries) continue;
    if (end == ErrandEnd::Failed) log_warning(formatted("Nomad could not bring a signal to {}", job_id(id_)));
    failed_signal_errands_ = 0;
    signals_by_errand_.pop_front();
  }
}

void RemotePod::advance(std::vector<PodEvent>& events) {
  const bool is_awaited = launch_ || stop_;
  const Allocation* allocation = cluster_.allocation(id_);
  if (is_awaited && allocation && allocation->started_at && !std::exchange(started_, true))
    events.push_back({.id = id_, .kind = PodEvent::Kind::Started, .at = *allocation->started_at});
  over_ = !is_awaited && !allocation;
  if (over_) return;

  if (!end_) {
    if (stop_) carry_out_stop(allocation);
    end_ = allocation ? outcome_of(*allocation) : await_allocation();
    if (!end_ && allocation && allocation->phase == Phase::Running) end_ = deliver(*allocation);
    if (!end_) return;
    files_.record(*end_);
  }
  delete_job();
  if (!tell_users_file(allocation)) return;
  for (const std::string& errand : errands_) api_.call("DELETE", {"job", errand});
  end_->used = watcher_.used();
  end_->failure = pod::failure_to_start(settings_.folder.folder_of(id_), end_->exit_code);
  if (is_awaited) events.push_back(*end_);
  over_ = true;
}

void RemotePod::carry_out_stop(const Allocation* allocation) {
  // The logs of one that has ended are read first.
  if (allocation && allocation->phase == Phase::Ended) return;
  const Stop& order = stop_.value();
  const bool is_running = allocation && allocation->phase == Phase::Running;
  const auto waited = Steady::now() - stopping_since_.value();
  const bool is_warned = order.warning_signal != 0 || order.warning_time > 0ms;
  const bool is_overdue =
      (is_warned || order.grace_seconds == 0) && waited >= std::chrono::seconds(order.grace_seconds.value_or(0));
  // One that shows as pending may have started a moment ago.
  const bool may_run = is_running || (allocation && allocation->phase == Phase::Pending);
  if (may_run && is_warned && !is_overdue && (waited < order.warning_time || (is_running && !deliveries_.empty())))
    return;
  delete_job();
  // Nomad cannot shorten a grace period.
  if (is_running && is_overdue)
    send_errand("kill", *allocation, pod::from_an_errand(pod::kill_command(), allocation->id));
}

void RemotePod::delete_job() {
  if (deleted_) return;
  api_.call("DELETE", {"job", job_id(id_)});
  deleted_ = true;
  restart_clock();
}

void RemotePod::send_errand(const std::string& purpose, const Allocation& allocation, const std::string& command) {
  const std::string id = errand_id(id_, purpose);
  const Client* client = cluster_.client(allocation.node);
  if (errands_.contains(id) || !client || !client->machine.ready || !settings_.runs_as_root()) return;
  if (user().empty()) return;
  const http::Response response = api_.send("POST", {"jobs"}, {}, errand_registration(id, user(), *client, command));
  if (response.status >= 500 && response.body.find("job already exists") == std::string::npos) return;
  if (response.status != 200 && response.status < 500)
    log_warning(formatted("Nomad refused the job {}: {}", id, response.body));
  errands_.insert(id);
  restart_clock();
}

bool RemotePod::tell_users_file(const Allocation* allocation) {
  const std::string file = launch_ ? launch_->error_file : registration_ ? registration_->error_file : "";
  if (stop_ && !stop_->cause.empty() && !file.empty() && allocation && allocation->started_at &&
      allocation->interrupted) {
    // On a line of its own.
    send_errand("cause", *allocation,
                cat("f=", shell_quoted(file),
                    R"sh(; [ -f "$f" ] || exit; [ -z "$(tail -c 1 -- "$f")" ] || echo >>"$f"; printf '%s\n' )sh",
                    shell_quoted("berth: " + pod::stop_notice(stop_->cause)), R"( >>"$f")"));
  }
  const std::string errand = errand_id(id_, "cause");
  return !errands_.contains(errand) || cluster_.end_of_errand(errand) ||
         Steady::now() - waiting_since_ > longest_errand;
}

PodEvent RemotePod::ended_without_status() const {
  return event_now(id_, stop_ ? PodEvent::Kind::Exited : PodEvent::Kind::Lost);
}

std::optional<PodEvent> RemotePod::await_allocation() {
  const auto waited = Steady::now() - waiting_since_;
  if (deleted_) return waited < longest_planning ? std::nullopt : std::optional(ended_without_status());
  if (started_) {
    delete_job();
  } else if (!registered_) {
    return registration_ || launch_.value().started_before ? look_for_earlier_job() : register_job();
  } else if (waited > longest_placement) {
    delete_job();
    files_.append_to_log(error_log, formatted("berth: Nomad found no room for this pod on {}\n", launch_.value().node));
  }
  return std::nullopt;
}

/// An earlier server registered it. Unless the job still waits for room, Nomad has been made to forget what it did.
std::optional<PodEvent> RemotePod::look_for_earlier_job() {
  const http::Response response = api_.send("GET", {"job", job_id(id_)});
  if (response.status != 200 && response.status != 404) api_.fail(response);
  registered_ = response.status == 200 && !launch_.value().started_before;
  if (registered_) return std::nullopt;
  PodEvent unknown = event_now(id_, PodEvent::Kind::Lost);
  unknown.may_have_finished = true;
  return unknown;
}

std::optional<PodEvent> RemotePod::register_job() {
  const Launch& launch = launch_.value();
  Json request;
  try {
    request = registration(launch, cluster_, launch.is_hook ? "raw_exec" : settings_.driver, settings_.berth_program);
  } catch (const Error& error) {
    if (error.code() != Error::Code::Invalid) throw;
    return fail(error.what());
  }
  // Nomad answers 500 for a job that exists, for one that is invalid, and for having no leader.
  const http::Response response = api_.send("POST", {"jobs"}, {}, request);
  const auto says = [&](const char* words) { return response.body.find(words) != std::string::npos; };
  if (response.status != 200 && !says("job already exists")) {
    const bool is_invalid = response.status == 400 || says("error occurred") || says("errors occurred");
    if (!is_invalid && Steady::now() - waiting_since_ < longest_placement) return std::nullopt;
    return fail("Nomad refused this pod: " + response.body);
  }
  files_.record(registration_.emplace(PodFiles::Registration{.user = launch.user, .error_file = launch.error_file}));
  registered_ = true;
  restart_clock();
  return std::nullopt;
}

std::optional<PodEvent> RemotePod::outcome_of(const Allocation& allocation) {
  // Nothing more will be heard from a dead client. With its job deleted, it kills the task if it returns.
  if (allocation.phase == Phase::OutOfTouch && deleted_) return ended_without_status();
  if (allocation.phase != Phase::Ended) return std::nullopt;
  if (!allocation.exit_code && !allocation.interrupted) return fail(allocation.failure);

  try {
    watcher_.copy_logs(allocation);
  } catch (const Error& error) {
    if (++failed_log_reads_ < 3) return std::nullopt;
    files_.append_to_log(error_log, formatted("berth: the end of the output may be missing: {}\n", error.what()));
  }
  if (allocation.interrupted && !stop_ && allocation.exit_code != 0) return event_now(id_, PodEvent::Kind::Lost);
  return PodEvent{.id = id_,
                  .kind = PodEvent::Kind::Exited,
                  .at = allocation.ended_at.value_or(std::chrono::system_clock::now()),
                  .exit_code = allocation.exit_code,
                  .out_of_memory = allocation.out_of_memory || (allocation.exit_code != 0 && files_.tells_of_memory())};
}

PodEvent RemotePod::fail(const std::string& why) {
  files_.append_to_log(error_log, formatted("berth: {}\n", why));
  return event_now(id_, PodEvent::Kind::Exited, pod::cannot_start_status);
}

void RemotePod::glance_at_logs(std::chrono::milliseconds longest_pause) {
  const Allocation* allocation = cluster_.allocation(id_);
  // One that is being stopped stays only for a moment after its last words.
  if (allocation && allocation->phase == Phase::Running) watcher_.glance(*allocation, stop_.has_value(), longest_pause);
}

}  // namespace berth::nomad
