#include "engine/lifecycle/settle.h"

#include <utility>

#include "engine/lifecycle/deadlines.h"
#include "engine/lifecycle/dependencies.h"
#include "engine/lifecycle/node_health.h"
#include "engine/lifecycle/options.h"
#include "engine/lifecycle/pods.h"
#include "engine/lifecycle/queue_rules.h"
#include "engine/lifecycle/requeuing.h"
#include "engine/lifecycle/site_rules.h"
#include "engine/lifecycle/tasks.h"
#include "engine/model/checks.h"
#include "engine/model/time_limits.h"

namespace berth::engine {
namespace {

/// Takes the first step that is due. Each method returns whether it changed anything.
class Stepper {
 public:
  Stepper(State& state, const Workload& workload, Timer& timer)
      : state_(state), workload_(workload), status_(workload.status), timer_(timer) {}

  bool step() {
    if (workload_.finished()) return false;
    if (judge_tasks(state_, workload_, timer_) || judge_losses(state_, workload_) ||
        refuse_second_run(state_, workload_))
      return true;
    if (status_.run.ending || workload_.leaving()) return leave();
    if (end_pass_over(state_, workload_, timer_)) return true;
    if (!workload_.holds_quota()) return wait();
    if (!workload_.spec.active) return edit([this](Workload& edited) { deactivate(state_, edited); });
    if (advance_options(state_, workload_, timer_) || follow_checks() || follow_verdicts() ||
        follow_calendar(state_, workload_, timer_))
      return true;
    return workload_.admitted() ? run() : await_checks();
  }

 private:
  bool edit(const std::function<void(Workload&)>& change) {
    state_.edit(workload_, change);
    return true;
  }

  bool evict_for(Eviction eviction) {
    return edit([&](Workload& edited) { evict(state_, edited, std::move(eviction)); });
  }

  bool leave() {
    if (stop_pods(state_, workload_)) return true;
    if (!status_.run.ending && advance_options(state_, workload_, timer_)) return true;
    if (workload_.may_have_processes()) return false;
    return edit([this](Workload& edited) { status_.run.ending ? finish(state_, edited) : release(state_, edited); });
  }

  bool wait() {
    return advance_options(state_, workload_, timer_) || follow_checks() || follow_verdicts() || take_default_limit() ||
           await_beginning(state_, workload_, timer_) || await_reservation(state_, workload_, timer_) ||
           await_config() || end_backoff(state_, workload_, timer_) || enforce_retention(state_, workload_, timer_) ||
           explain_wait();
  }

  bool await_checks() {
    if (workload_.has_options()) return false;
    if (queue_refuses_reservations(state_, workload_)) {
      return edit([this](Workload& edited) {
        unreserve(edited, state_.now());
        state_.record(edited, EventAction::Released, "QueueStopped");
      });
    }
    return follow_topology() ||
           (all_ready(status_.checks) && edit([this](Workload& edited) { admit(state_, edited); }));
  }

  bool run() {
    if (auto drain = drained_by(state_, workload_)) return evict_for(std::move(*drain));
    return follow_topology() || check_launch(state_, workload_) || check_nodes(state_, workload_, timer_) ||
           track_readiness(state_, workload_) || enforce_deadlines() || end_protection(state_, workload_, timer_);
  }

  bool enforce_deadlines() {
    if (waits_for_stopping_pods(workload_)) return false;
    return discount_outage(state_, workload_) || enforce_readiness(state_, workload_, timer_) ||
           enforce_time_limit(state_, workload_, timer_) || warn_of_time_limit(state_, workload_, timer_);
  }

  bool follow_topology() {
    return has_outdated_levels(*status_.admission, state_.objects()) &&
           evict_for({.reason = eviction::topology_changed, .message = "the levels of its Topology have changed"});
  }

  bool take_default_limit() {
    const ClusterQueueSnapshot* queue = workload_.spec.time_limit ? nullptr : state_.snapshot().queue_of(workload_);
    const auto limit = default_time_limit(queue ? queue->spec : nullptr);
    return limit && edit([&](Workload& edited) {
             edited.spec.time_limit = limit;
             edited.status.history.past_execution = Seconds(0);
           });
  }

  bool await_config() {
    const bool awaits = state_.objects().missing_config(workload_).has_value();
    return awaits != status_.ties.awaits_config &&
           edit([&](Workload& edited) { edited.status.ties.awaits_config = awaits; });
  }

  bool follow_checks() {
    const ClusterQueueSnapshot* queue = state_.snapshot().queue_of(workload_);
    if (!queue || workload_.has_options()) return false;
    const auto names = checks_that_apply(*queue->spec, status_.admission.get());
    return !std::ranges::equal(names, status_.checks, {}, {}, &CheckState::name) &&
           edit([&](Workload& edited) { edited.status.checks = restricted_to(status_.checks, names, state_.now()); });
  }

  bool follow_verdicts() {
    const auto words = [](const CheckState& check) {
      return formatted("check {} said {}{}{}", check.name, name_of(check.verdict), check.message.empty() ? "" : ": ",
                       check.message);
    };
    if (const CheckState* rejected = first_with(status_.checks, Verdict::Rejected)) {
      return edit([&](Workload& edited) { deactivate(state_, edited, eviction::admission_check, words(*rejected)); });
    }
    const CheckState* retry = first_with(status_.checks, Verdict::Retry);
    return retry && edit([&](Workload& edited) {
             edited.status.history.requeue_at =
                 std::max(status_.history.requeue_at, retry_time(status_.checks, state_.now()));
             if (status_.admission)
               return evict(state_, edited, {.reason = eviction::admission_check, .message = words(*retry)});
             reset(edited.status.checks, state_.now());
             edited.status.turn.parking = Parking::None;
           });
  }

  bool explain_wait() {
    const Condition* known = status_.conditions.find(condition::quota_reserved);
    auto hindrance = hindrance_of(state_, workload_);
    if (!hindrance && known && is_hindrance(known->reason)) hindrance = {.reason = "PendingEvaluation", .message = ""};
    if (!hindrance || (known && known->reason == reasons::on_hold)) return false;
    note_hindrance(state_, workload_, std::move(*hindrance));
    return false;
  }

  State& state_;
  const Workload& workload_;
  const WorkloadStatus& status_;
  Timer& timer_;
};

}  // namespace

void settle(State& state, const Workload& workload) {
  Timer timer(state.now());
  while (Stepper(state, workload, timer).step()) timer = Timer(state.now());

  Agenda& agenda = state.agenda();
  if (!agenda.changed.empty() && agenda.changed.back() == workload.id) agenda.changed.pop_back();
  const bool unbound = needs_binding(workload, timer);
  agenda.deadlines.set(workload.id, timer.next());
  agenda.unbound.set(
      workload.id, unbound ? std::optional(workload.status.conditions.find(condition::admitted)->since) : std::nullopt);
  if (unbound) agenda.unbound_with_news.insert(workload.id);
  if (can_launch(workload)) {
    agenda.unlaunched.insert(workload.id);
  } else {
    agenda.unlaunched.erase(workload.id);
  }
  if (workload.finished()) notify_dependants(state, workload);
  if (workload.admitted() && workload.pods_ready()) notify_of_start(state, workload);
}

void settle_due(State& state) {
  Agenda& agenda = state.agenda();
  std::ranges::copy(agenda.deadlines.up_to(state.now()), std::back_inserter(agenda.changed));
  for (give_turns(state); !agenda.changed.empty(); give_turns(state)) {
    auto due = std::exchange(agenda.changed, {});
    std::ranges::sort(due);
    due.erase(std::unique(due.begin(), due.end()), due.end());
    for (const WorkloadId id : due) {
      if (const Workload* workload = lookup(state.site().workloads, id)) settle(state, *workload);
    }
  }
}

}  // namespace berth::engine
