#include "engine/options/option_rules.h"

#include "engine/model/checks.h"

namespace berth::engine {
namespace {

constexpr auto sole_preemptor_for = std::chrono::minutes(5);

bool is_running(const Option& option) {
  return option.state == OptionState::Admitted || option.state == OptionState::Evicted;
}

std::vector<std::string> usable_flavors(const OptionRule& rule, const Definition& definition) {
  std::vector<std::string> flavors = rule.flavors;
  if (const auto& allowed = definition.allowed_flavors) {
    std::erase_if(flavors, [&](const std::string& flavor) { return !contains(*allowed, flavor); });
  }
  return flavors;
}

int rank_in(const OptionPolicy& policy, const std::string& name) {
  return static_cast<int>(std::ranges::find(policy.options, name, &OptionRule::name) - policy.options.begin());
}

/// Empty if it is worth pursuing.
std::string_view why_not_pursued(const Option& option, const Option& admitted, const OptionPolicy& policy) {
  if (!policy.migrate) return "NoMigration";
  if (option.rank > admitted.rank) return "Outranked";
  return option.rank > rank_in(policy, policy.target) ? "BelowTarget" : "";
}

bool dropped_for_its_rank(const Option& option) {
  return option.state == OptionState::Deactivated &&
         contains(std::array{"NoMigration", "Outranked", "BelowTarget", "Migrated"}, option.reason);
}

}  // namespace

Option* running_option(Options& options) {
  const auto found = std::ranges::find_if(options, is_running);
  return found == options.end() ? nullptr : &*found;
}

void drop(Option& option, std::string_view reason) {
  option.state = OptionState::Deactivated;
  option.reason = reason;
  option.admission.reset();
  option.preempted_at.reset();
  option.destination = false;
}

void start_over(Option& option, Time clock) {
  option = {.name = option.name,
            .rank = option.rank,
            .flavors = option.flavors,
            .state = OptionState::Scheduled,
            .clock_started_at = clock};
}

void follow_policy(Options& options, const OptionPolicy& policy, const Definition& definition, Time clock,
                   const AdmissionPtr& kept) {
  for (const OptionRule& rule : policy.options) {
    if (find_by(options, &Option::name, rule.name) || usable_flavors(rule, definition).empty()) continue;
    options.push_back({.name = rule.name, .clock_started_at = clock});
  }
  for (Option& option : options) {
    const OptionRule* rule = find_by(policy.options, &OptionRule::name, option.name);
    auto flavors = rule ? usable_flavors(*rule, definition) : std::vector<std::string>();
    option.rank = rank_in(policy, option.name);
    if (flavors.empty()) {
      if (!kept || option.admission != kept) drop(option, reasons::removed);
      continue;
    }
    option.flavors = std::move(flavors);
    if (option.removed()) start_over(option, clock);
    if (option.state != OptionState::Scheduled || option.activates_at) continue;
    option.activates_at = option.clock_started_at + rule->create_delay;
    if (rule->create_delay == Seconds(0)) option.state = OptionState::Pending;
  }
  std::ranges::stable_sort(options, {}, &Option::rank);
}

void narrow_to_upgrades(Options& options, const OptionPolicy& policy, Time first_admitted_at) {
  const Option* admitted = find_by(options, &Option::state, OptionState::Admitted);
  if (!admitted) return;
  for (Option& option : options) {
    const bool dropped = option.state == OptionState::Deactivated;
    if (&option == admitted || (dropped && !dropped_for_its_rank(option))) continue;
    if (const auto reason = why_not_pursued(option, *admitted, policy); !reason.empty()) {
      if (!dropped) drop(option, reason);
      continue;
    }
    if (dropped) start_over(option, option.clock_started_at);
    const OptionRule* rule = find_by(policy.options, &OptionRule::name, option.name);
    if (rule && rule->delete_delay && !option.expires_at) option.expires_at = first_admitted_at + *rule->delete_delay;
  }
}

void apply_timers(Options& options, Timer& timer) {
  for (Option& option : options) {
    if (option.preempted_at && timer.reached(*option.preempted_at + sole_preemptor_for)) option.preempted_at.reset();
    if (option.state == OptionState::Deactivated || is_running(option) || option.destination) continue;
    if (option.expires_at && timer.reached(*option.expires_at)) {
      drop(option, "Expired");
    } else if (option.state == OptionState::Scheduled && option.activates_at && timer.reached(*option.activates_at)) {
      option.state = OptionState::Pending;
    }
  }
}

void apply_verdicts(Option& option, Time now) {
  if (first_with(option.checks, Verdict::Rejected)) return drop(option, reasons::check_rejected);
  if (!first_with(option.checks, Verdict::Retry)) return;
  const auto again_at = retry_time(option.checks, now);
  if (again_at) option.activates_at = again_at;
  option.state = again_at ? OptionState::Scheduled : OptionState::Pending;
  option.reason = "CheckRetry";
  option.admission.reset();
  option.destination = false;
  reset(option.checks, now);
}

}  // namespace berth::engine
