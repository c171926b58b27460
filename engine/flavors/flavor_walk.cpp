#include "engine/flavors/flavor_walk.h"

#include "engine/snapshot/what_if.h"

namespace berth::engine {

std::vector<Attempt> attempts_of(Snapshot& snapshot, const WorkloadSnapshot& waiter) {
  std::vector<Attempt> attempts;
  if (!waiter.workload->has_options())
    attempts.push_back({.snapshot = snapshot, .workload = waiter, .queue = *waiter.waits_in});
  for (const Option& option : waiter.workload->status.options) {
    if (option.state == OptionState::Pending)
      attempts.push_back({.snapshot = snapshot, .workload = waiter, .queue = *waiter.waits_in, .option = &option});
  }
  return attempts;
}

std::optional<Assignment> walk_flavors(Attempt attempt, const std::function<Assignment(const Attempt&)>& assign,
                                       Mode wanted) {
  attempt.may_preempt = false;
  for (std::vector<std::vector<Bookmark>> tried;; attempt.bookmarks = tried.back()) {
    Assignment assignment = assign(attempt);
    if (assignment.mode >= wanted) return assignment;
    if (assignment.bookmarks.empty() || contains(tried, assignment.bookmarks)) return std::nullopt;
    tried.push_back(std::move(assignment.bookmarks));
  }
}

std::optional<Assignment> fit_without_preemption(Snapshot& snapshot, const WorkloadSnapshot& waiter,
                                                 std::optional<Time> starts_at) {
  WhatIf without_siblings(snapshot.fleet());
  without_siblings.take_out(waiter);
  for (Attempt& attempt : attempts_of(snapshot, waiter)) {
    attempt.starts_at = starts_at;
    auto fit = walk_flavors(
        attempt, [](const Attempt& each) { return nominate(each).assignment; }, Mode::Fit);
    if (fit) return fit;
  }
  return std::nullopt;
}

bool fits_an_empty_site(Attempt attempt) {
  attempt.site_to_itself = true;
  attempt.bookmarks = {};
  const std::vector<int> counts = least_counts(*attempt.workload.workload, *attempt.queue.spec);
  return walk_flavors(
             attempt, [&](const Attempt& each) { return assign_flavors(each, counts); }, Mode::Preempt)
      .has_value();
}

bool could_fit(Snapshot& snapshot, const WorkloadSnapshot& waiter) {
  return std::ranges::any_of(attempts_of(snapshot, waiter), fits_an_empty_site);
}

}  // namespace berth::engine
