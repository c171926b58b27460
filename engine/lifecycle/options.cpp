#include "engine/lifecycle/options.h"

#include "engine/lifecycle/queue_rules.h"
#include "engine/lifecycle/requeuing.h"
#include "engine/lifecycle/transitions.h"
#include "engine/model/checks.h"
#include "engine/options/option_rules.h"

namespace berth::engine {
namespace {

const OptionPolicy& policy_of(const ClusterQueueSnapshot* queue) {
  static const OptionPolicy none;
  return queue && queue->spec->option_policy ? *queue->spec->option_policy : none;
}

/// Moving means running again.
const OptionPolicy& policy_for_moves(State& state, const Workload& workload) {
  return policy_of(requeue_rule(state.objects(), workload) == false ? nullptr : state.snapshot().queue_of(workload));
}

bool is_ready(const Option& option) { return option.state == OptionState::QuotaReserved && all_ready(option.checks); }

/// Makes the workload's own status that of the running option, or else of the best one that holds quota.
void mirror(Workload& workload, Time now) {
  WorkloadStatus& status = workload.status;
  if (workload.leaving()) return;
  const Option* leading = running_option(status.options);
  if (!leading) leading = find_by(status.options, &Option::state, OptionState::QuotaReserved);
  status.checks = leading ? leading->checks : Checks();
  if (!leading) {
    if (status.admission) unreserve(workload, now);
    return;
  }
  status.admission = leading->admission;
  if (leading->state == OptionState::QuotaReserved) {
    status.conditions.set_false(condition::admitted, "UnsatisfiedAdmissionChecks", now);
  }
}

void admit_option(State& state, Workload& workload, Option& option) {
  option.state = OptionState::Admitted;
  option.destination = false;
  option.preempted_at.reset();
  mirror(workload, state.now());
  narrow_to_upgrades(workload.status.options, policy_for_moves(state, workload), state.now());
  admit(state, workload);
}

/// Nothing if the workload has no options and is not to get any.
std::optional<Options> under_policy(State& state, const Workload& workload) {
  const WorkloadStatus& status = workload.status;
  const ClusterQueueSnapshot* queue = state.snapshot().queue_of(workload);
  const OptionPolicy& policy = policy_of(queue);
  if (!queue || (!workload.has_options() && (policy.options.empty() || status.admission))) return std::nullopt;

  Options options = status.options;
  const Time clock = workload.has_options() ? std::ranges::max(options, {}, &Option::clock_started_at).clock_started_at
                     : status.history.attempts == 0 ? workload.created_at
                                                    : state.now();
  const bool keeps_reservation = workload.admitted() || workload.leaving() || policy.options.empty();
  follow_policy(options, policy, *workload.spec.definition, clock, keeps_reservation ? status.admission : nullptr);
  if (const Condition* admitted = status.conditions.if_true(condition::admitted)) {
    narrow_to_upgrades(options, policy_for_moves(state, workload), admitted->since);
  }
  return options;
}

void follow_activation(Options& options, const Workload& workload, Time now) {
  const bool was_inactive = find_by(options, &Option::reason, "WorkloadInactive") != nullptr;
  for (Option& option : options) {
    if (option.removed() || workload.status.admission) continue;
    if (!workload.spec.active) drop(option, "WorkloadInactive");
    if (workload.spec.active && was_inactive) start_over(option, now);
  }
}

void review_reservations(State& state, const Workload& workload, Options& options) {
  const ClusterQueueSnapshot* queue = state.snapshot().queue_of(workload);
  for (Option& option : options) {
    if (!option.admission || (workload.leaving() && !option.destination)) continue;
    option.checks = restricted_to(option.checks, checks_that_apply(*queue->spec, option.admission.get()), state.now());
    if (option.state != OptionState::QuotaReserved) continue;
    if (queue_refuses_reservations(state, workload) || has_outdated_levels(*option.admission, state.objects())) {
      option.state = OptionState::Pending;
      option.admission.reset();
      option.destination = false;
    } else {
      apply_verdicts(option, state.now());
    }
  }
}

bool all_rejected(const Options& options) {
  const auto rejected = [](const Option& option) { return option.reason == reasons::check_rejected; };
  return std::ranges::any_of(options, rejected) &&
         std::ranges::all_of(options, [&](const Option& option) { return rejected(option) || option.removed(); });
}

}  // namespace

bool advance_options(State& state, const Workload& workload, Timer& timer) {
  auto options = under_policy(state, workload);
  if (!options) return false;
  follow_activation(*options, workload, state.now());
  apply_timers(*options, timer);
  review_reservations(state, workload, *options);

  const bool can_choose = !workload.leaving() && std::ranges::any_of(*options, is_ready);
  if (*options == workload.status.options && !can_choose) return false;
  state.edit(workload, [&](Workload& edited) {
    edited.status.options = std::move(*options);
    choose_option(state, edited);
  });
  if (all_rejected(workload.status.options)) {
    state.edit(workload, [&](Workload& edited) {
      deactivate(state, edited, eviction::admission_check, "the checks of every option were rejected");
    });
  }
  return true;
}

void follow_option_policy(State& state, const Workload& workload) {
  auto options = under_policy(state, workload);
  if (!options || *options == workload.status.options) return;
  state.edit(workload, [&](Workload& edited) {
    edited.status.options = std::move(*options);
    mirror(edited, state.now());
  });
}

void adopt_options(Workload& workload, const ClusterQueue& queue) {
  if (!queue.option_policy || !workload.holds_quota()) return;
  WorkloadStatus& status = workload.status;
  Options options;
  follow_policy(options, *queue.option_policy, *workload.spec.definition, workload.created_at, nullptr);
  const auto fitting = std::ranges::find_if(options, [&](const Option& option) {
    return std::ranges::all_of(status.admission->flavors(),
                               [&](const auto& name) { return contains(option.flavors, name); });
  });
  if (fitting == options.end()) return;

  Admission admission = *status.admission;
  admission.option = fitting->name;
  fitting->admission = status.admission = std::make_shared<Admission>(std::move(admission));
  fitting->checks = status.checks;
  fitting->state = !workload.admitted() ? OptionState::QuotaReserved
                   : workload.evicted() ? OptionState::Evicted
                                        : OptionState::Admitted;
  status.options = std::move(options);
}

void choose_option(State& state, Workload& workload) {
  Options& options = workload.status.options;
  mirror(workload, state.now());
  const auto ready = std::ranges::find_if(options, is_ready);
  if (ready == options.end() || workload.leaving()) return;
  if (!running_option(options)) return admit_option(state, workload, *ready);
  ready->destination = true;
  evict(state, workload,
        {.reason = eviction::flavor_migration,
         .message = formatted("moving to option {}", ready->name),
         .cause = "",
         .detail = {{"option", ready->name}}});
}

void evict_options(Workload& workload, bool migrating, Time now) {
  for (Option& option : workload.status.options) {
    if (option.state == OptionState::Admitted) option.state = OptionState::Evicted;
    if (!migrating) option.destination = false;
    if (!migrating || option.state == OptionState::Evicted) reset(option.checks, now);
  }
}

bool complete_migration(State& state, Workload& workload) {
  WorkloadStatus& status = workload.status;
  Option* destination = find_by(status.options, &Option::destination, true);
  if (!destination || !is_ready(*destination)) return false;
  if (Option* running = running_option(status.options)) drop(*running, "Migrated");
  status.conditions.withdraw(condition::evicted, "QuotaReserved", state.now());
  status.conditions.withdraw(condition::admitted, "NoReservation", state.now());
  admit_option(state, workload, *destination);
  return true;
}

void restart_options(Workload& workload, Time now) {
  if (workload.has_options()) workload.status.checks.clear();
  for (Option& option : workload.status.options) {
    if (!option.removed()) start_over(option, now);
  }
}

void close_options(Workload& workload) {
  for (Option& option : workload.status.options) {
    if (option.state != OptionState::Deactivated) drop(option, "WorkloadFinished");
  }
}

}  // namespace berth::engine
