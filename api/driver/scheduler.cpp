#include "api/driver/scheduler.h"

#include "api/driver/launches.h"
#include "api/driver/reconciler.h"
#include "api/operations/site_abilities.h"
#include "engine/commands/commands.h"
#include "engine/commands/pod_reports.h"
#include "engine/lifecycle/clock_jump.h"
#include "storage/clock_jump.h"
#include "storage/records.h"
#include "storage/strays.h"

namespace berth::api {

using namespace engine;

namespace {

constexpr const char* actor = "scheduler";

/// Admissions and evictions in one step of a server, after which clients get their turn.
constexpr std::int64_t step_budget = 2000;

constexpr double retry_ms = 1000;

using Milliseconds = std::chrono::duration<double, std::milli>;

class Stopwatch {
 public:
  double lap_ms() {
    const auto now = std::chrono::steady_clock::now();
    return Milliseconds(now - std::exchange(last_, now)).count();
  }

 private:
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

/// Deletes some of the finished workloads whose time is up, and returns when the next one's is or will be.
std::optional<Time> apply_retention(SiteStore& store) {
  constexpr int most_in_a_cycle = 200;
  const auto retention = store.state().objects().configuration.retain_finished;
  store.flush();
  for (int deleted = 0; const auto next = storage::next_to_expire(store.sql(), retention); ++deleted) {
    if (next->first > store.signature().at || deleted == most_in_a_cycle) return next->first;
    store.delete_finished(next->second, "Retention");
  }
  return std::nullopt;
}

SiteStore::Abilities abilities_of(const Executor* executor) {
  if (!executor) return {};
  return {.reaches_into_pods = executor->reaches_into_pods(),
          .runs_hooks = !executor->hook_user().empty(),
          .uses_all_images = executor->uses_all_images(),
          .why_no_images = [executor] { return executor->why_no_images(); }};
}

}  // namespace

CycleReport Scheduler::run(CycleLimits limits, const std::function<void()>& before) {
  CycleReport report;
  Stopwatch watch;
  store_.write(actor, [&] {
    store_.state();
    report.load_ms = watch.lap_ms();
    before();
    limits.on_round = [this, round = Stopwatch()](bool reserved) mutable {
      const std::string labels = metric_labels({{"result", reserved ? "success" : "inadmissible"}});
      counters_.add({.metric = "admission_attempts_total", .labels = labels});
      counters_.add({.metric = "admission_attempt_duration_seconds", .labels = labels, .value = round.lap_ms() / 1000});
      store_.state().while_busy();
    };
    const auto [progress, rounds, bound, settled] = run_cycle(store_.state(), limits);
    report = {.rounds = rounds,
              .reserved = progress.reserved,
              .evicted = progress.evicted,
              .repaired = progress.repaired,
              .bound = bound,
              .settled = settled,
              .next_cycle_ms = {},
              .load_ms = report.load_ms,
              .decide_ms = watch.lap_ms()};
    if (counters_.has_doubled()) counters_.forget_deleted(store_.state());
    if (limits.rounds_only) return;
    finish_cycle(report);
  });
  report.commit_ms = watch.lap_ms();
  for (const auto& [phase, ms] :
       {std::pair("load", report.load_ms), {"decide", report.decide_ms}, {"commit", report.commit_ms}}) {
    counters_.add(
        {.metric = "berth_cycle_duration_seconds", .labels = metric_labels({{"phase", phase}}), .value = ms / 1000});
  }
  return report;
}

CycleReport Scheduler::cycle(const Cycle& request) {
  if (request.rounds && store_.file().lock().serving()) {
    throw Error(Error::Code::Conflict, "a server runs this site's cycles to their end, so --rounds has no meaning");
  }
  CycleReport report = run({.rounds_only = request.rounds}, [] {});
  // A server goes on by itself.
  while (retention_is_behind_ && !request.rounds && !store_.file().lock().serving())
    store_.write(actor, [&] { finish_cycle(report); });
  return report;
}

void Scheduler::finish_cycle(CycleReport& report) {
  std::optional<Time> next = apply_retention(store_);
  retention_is_behind_ = next && *next <= store_.signature().at;
  keep_earliest(next, next_deadline(store_.state()));
  keep_earliest(next, stray_deadline_);
  report.next_cycle_ms = next ? std::optional(std::max(0.0, Milliseconds(*next - store_.now()).count())) : std::nullopt;
}

void Scheduler::attach(Executor* executor) {
  const std::string name = executor ? executor->name() : "none";
  store_.write(actor, [&] {
    const std::string former = store_.file().setting("executor");
    known_until_ = storage::known_until(store_.sql()).value_or(Time());
    if (const Amount memory = executor ? executor->default_memory_bytes() : 0;
        memory != store_.state().objects().default_pod_memory) {
      store_.file().set("default_pod_memory", cat(memory));
      store_.state().edit_objects([memory](Objects& objects) { objects.default_pod_memory = memory; });
      store_.state().wake_topology_users();
    }
    const auto& holders = store_.state().snapshot().holders();
    if (former == name) return;
    const auto live =
        std::ranges::count_if(holders, [](const auto& holder) { return holder.second->may_have_processes(); });
    if (!former.empty() && live > 0) {
      throw Error(Error::Code::Conflict, formatted("the executor of this database is {}, and it still has the pods of "
                                                   "{}; let them end before changing to {}",
                                                   former, counted(live, "workload"), name));
    }
    store_.file().set("executor", name);
  });
  sources_.executor = executor_ = executor;
  store_.executor = abilities_of(executor);
  if (auto warning = store_.read([this] { return warning_of_idle_hooks(store_); }))
    news_.push_back(std::move(*warning));
  sources_.runs_hooks = runs_hooks();
  if (runs_hooks()) hooks_.pods().clear_old_health_checks();
  store_.listen(effects_);
  announced_load_.reset();
}

Effects Scheduler::orders_for_live_pods() {
  Effects orders;
  LaunchBuilder builder(store_.state().objects(), sources_);
  for (const auto& [id, workload] : store_.state().site().workloads) {
    const bool has_to_start =
        workload.spec.active &&
        (!workload.holds_quota() || find_by(workload.status.run.pods, &Pod::state, PodState::Starting));
    if (has_to_start && !builder.unsealed(workload)) without_key_.insert(id);
  }
  for (const auto& [uid, workload] : store_.state().snapshot().holders()) {
    if (workload->status.run.runner != Runner::Executor) continue;
    for (const Pod& pod : workload->status.run.pods) orders.add_orders(builder, *workload, pod);
  }
  return orders;
}

void Scheduler::hold_those_without_key() {
  for (const WorkloadId id : without_key_) {
    const Workload* workload = lookup(store_.state().site().workloads, id);
    if (!workload || workload->finished() || !workload->spec.active) continue;
    hold_because(
        store_.state(), *workload, "MissingKey",
        formatted("its environment is sealed, and {} does not have the key; restore that, and then: berth release {}",
                  sources_.state.sealing_key().string(), workload->name.name));
  }
}

void Scheduler::take_in_events() {
  const bool hooks_follow = runs_hooks() && store_.state().objects().has_hook(Hook::When::AfterPod);
  for (const PodEvent& event : events_)
    report_pod(store_.state(), event, hooks_follow ? AfterPodHooks::Follow : AfterPodHooks::None,
               store_.executor.uses_all_images);
  if (runs_hooks()) hooks_.take_in_results();
}

std::vector<std::string> Scheduler::take_in_survey() {
  survey_is_new_ = survey_is_new_ || stray_deadline_.value_or(Time::max()) <= store_.signature().at;
  if (!survey_is_new_) return {};
  stray_deadline_ = next_stray_deadline(survey_, store_.signature().at);
  return reconcile(store_, Caller::admin(actor), survey_, executor_->name());
}

void Scheduler::dismiss_strays() {
  if (std::ranges::none_of(survey_.tasks, [](const Survey::Task& task) { return task.live && task.pod; })) return;
  store_.read([this] {
    for (const Stop& order : strays_to_stop(store_, survey_, stray_deadline_)) {
      if (dismissed_.emplace(order.pod, order.grace_seconds).second) executor_->stop_as_ordered(order);
    }
  });
}

/// The commit stands, and must not be reported as failed. The next step tells the executor of all live pods again.
void Scheduler::try_telling(const std::function<void()>& tell) {
  try {
    tell();
  } catch (const std::exception& error) {
    if (executor_failure_.empty()) executor_failure_ = error.what();
    announced_load_.reset();
  }
}

void Scheduler::carry_out(Effects effects) {
  without_key_.merge(effects.without_key);
  for (const Launch& launch : effects.starts) {
    try_telling([&] { executor_->start(launch); });
    store_.give_way();
  }
  for (const auto& order : effects.signals) try_telling([&] { executor_->signal(order.first, order.second); });
  for (const Stop& order : effects.stops) try_telling([&] { executor_->stop_as_ordered(order); });
  for (HookTask& task : effects.hooks) hooks_.pods().begin(std::move(task));
  for (const HookTask& task : effects.unwanted_hooks) hooks_.pods().abandon(task);
}

void Scheduler::tell_executor() {
  Effects effects = effects_.take_orders();
  if (!executor_) return;
  executor_failure_.clear();
  const bool knows_the_rest = std::exchange(announced_load_, store_.loads()) == store_.loads();
  carry_out({.starts = hooks_.take_cleared()});
  carry_out(std::move(effects));
  try_telling([&] {
    if (!knows_the_rest) carry_out(store_.read([this] { return orders_for_live_pods(); }));
    dismiss_strays();
  });
  try_telling([&] { hooks_.tell(*executor_); });
}

void Scheduler::hear_executor() {
  std::ranges::move(executor_->collect(), std::back_inserter(events_));
  hooks_.take_own(events_);
  if (auto survey = executor_->survey(known_until_)) {
    survey_ = std::move(*survey);
    survey_is_new_ = true;
    hooks_.take_own(survey_);
  }
}

std::vector<std::string> Scheduler::follow_clock() {
  if (jump_ == Seconds(0)) return {};
  shift_statuses(store_.state(), jump_);
  store_.flush();
  storage::shift_unfinished(store_.sql(), jump_, store_.signature());
  store_.drop_state();
  return {formatted("the clock has jumped {} by {}; the times of unfinished work have moved with it",
                    jump_ > Seconds(0) ? "forward" : "back", format_roughly(std::chrono::abs(jump_)))};
}

CycleReport Scheduler::step(const std::function<void()>& requests, const OnCommit& committed) {
  try {
    return try_step(requests, committed);
  } catch (...) {
    failing_ = true;
    throw;
  }
}

CycleReport Scheduler::try_step(const std::function<void()>& requests, const OnCommit& committed) {
  jump_ += store_.clock().catch_up();
  tell_executor();
  if (executor_) hear_executor();
  std::vector<std::string> news;
  CycleReport report = run({.budget = step_budget, .launch = executor_ != nullptr}, [&] {
    news = follow_clock();
    std::ranges::move(take_in_survey(), std::back_inserter(news));
    // What has ended comes first: a job that succeeded a moment ago is not cancelled, nor stopped and run again.
    take_in_events();
    hold_those_without_key();
    store_.flush();
    requests();
    store_.sign(actor);
    if (runs_hooks()) hooks_.begin_health_checks();
  });
  events_.clear();
  without_key_.clear();
  jump_ = {};
  survey_is_new_ = false;
  std::ranges::move(news, std::back_inserter(news_));
  std::ranges::move(hooks_.committed(), std::back_inserter(news_));
  failing_ = false;
  committed(effects_.take_changed_uids());
  tell_executor();
  report.settled = report.settled && without_key_.empty();
  const auto step_within = [&](double ms) { report.next_cycle_ms = std::min(report.next_cycle_ms.value_or(ms), ms); };
  if (!executor_failure_.empty()) step_within(retry_ms);
  if (const auto due = hooks_.next_deadline())
    step_within(std::max(0.0, Milliseconds(*due - std::chrono::steady_clock::now()).count()));
  return report;
}

}  // namespace berth::api
