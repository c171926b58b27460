#include "engine/model/checks.h"

namespace berth::engine {

std::vector<std::string> checks_that_apply(const ClusterQueue& queue, const Admission* admission) {
  std::vector<std::string> names;
  for (const CheckRule& rule : queue.checks) {
    const auto covered = [&](const std::string& flavor) {
      return rule.on_flavors.empty() || contains(rule.on_flavors, flavor);
    };
    if (admission ? std::ranges::any_of(admission->flavors(), covered)
                  : std::ranges::all_of(queue.flavor_names(), covered)) {
      names.push_back(rule.name);
    }
  }
  std::ranges::sort(names);
  return names;
}

Checks restricted_to(const Checks& checks, const std::vector<std::string>& names, Time now) {
  Checks kept;
  for (const std::string& name : names) {
    const CheckState* known = find_by(checks, &CheckState::name, name);
    kept.push_back(known ? *known : CheckState{.name = name, .since = now});
  }
  return kept;
}

bool all_ready(const Checks& checks) {
  return std::ranges::all_of(checks, [](const CheckState& check) { return check.verdict == Verdict::Ready; });
}

const CheckState* first_with(const Checks& checks, Verdict verdict) {
  return find_by(checks, &CheckState::verdict, verdict);
}

std::optional<Time> retry_time(const Checks& checks, Time now) {
  Time latest = now;
  for (const CheckState& check : checks) {
    if (check.verdict == Verdict::Retry && check.requeue_after) {
      latest = std::max(latest, check.since + *check.requeue_after);
    }
  }
  return latest > now ? std::optional(latest) : std::nullopt;
}

void reset(Checks& checks, Time now) {
  for (CheckState& check : checks) {
    if (check.verdict == Verdict::Pending) continue;
    check = {.name = check.name,
             .since = now,
             .message = formatted("reset after {}", name_of(check.verdict)),
             .requeue_after = check.requeue_after,
             .retries = check.verdict == Verdict::Retry ? check.retries + 1 : 0};
  }
}

}  // namespace berth::engine
