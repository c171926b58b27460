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

std::optional<Assignment> fit_without_preemption(Snapshot& snapshot, const WorkloadSnapshot& waiter) {
  WhatIf without_siblings(snapshot.fleet());
  without_siblings.take_out(waiter);
  for (const Attempt& attempt : attempts_of(snapshot, waiter)) {
    auto fit = walk_flavors(
        attempt, [](const Attempt& each) { return nominate(each).assignment; }, Mode::Fit);
    if (fit) return fit;
  }
  return std::nullopt;
}

}  // namespace berth::engine
