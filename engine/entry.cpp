#include "engine/entry.h"

#include "engine/what_if.h"

namespace berth::engine {
namespace {

bool awaits_victims(const Snapshot& snapshot, const Workload& workload, const Option& option) {
  return option.preempted_at && std::ranges::any_of(workload.status.claim, [&](const ClaimedVictim& victim) {
           return snapshot.still_holds(victim);
         });
}

void nominate_options(Snapshot& snapshot, Entry& entry) {
  const Workload& workload = *entry.workload->workload;
  const Bookmarks& bookmarks = workload.status.bookmarks;
  const auto& options = workload.status.options;
  const Option* resumed = find_by(options, &Option::name, bookmarks.option);
  for (const Option& option : options) {
    if (option.state != OptionState::Pending || (resumed && &option < resumed)) continue;
    Attempt attempt{snapshot, *entry.workload, *entry.queue, &option};
    if (&option == resumed) attempt.bookmarks = bookmarks.marks;
    attempt.may_preempt = may_preempt(workload, &option);
    Nomination nomination = nominate(attempt);

    // A bookmark means that this option has more to try, which comes before any worse one.
    const bool decisive =
        nomination.viable() || !nomination.assignment.bookmarks.empty() || awaits_victims(snapshot, workload, option);
    const auto promise = [](const Nomination& of) { return std::pair(of.assignment.mode, of.assignment.obstacle); };
    const bool first_blocked =
        entry.nomination.assignment.mode == Mode::NoFit && promise(nomination) > promise(entry.nomination);
    if (decisive || !entry.option || first_blocked) {
      entry.option = &option;
      entry.nomination = std::move(nomination);
    }
    if (decisive) return;
  }
}

/// Bookmarks lead through the flavors whose quota would do, in case the nodes of the first would not.
std::optional<Assignment> fit_on_any_flavor(Attempt attempt) {
  attempt.may_preempt = false;
  for (std::vector<std::vector<Bookmark>> tried;; attempt.bookmarks = tried.back()) {
    Assignment assignment = nominate(attempt).assignment;
    if (assignment.mode == Mode::Fit) return assignment;
    if (assignment.bookmarks.empty() || contains(tried, assignment.bookmarks)) return std::nullopt;
    tried.push_back(std::move(assignment.bookmarks));
  }
}

}  // namespace

std::optional<Assignment> fit_without_preemption(Snapshot& snapshot, const WorkloadSnapshot& waiter) {
  if (!waiter.workload->has_options()) return fit_on_any_flavor({snapshot, waiter, *waiter.waits_in});
  WhatIf without_siblings(snapshot.fleet());
  without_siblings.take_out(waiter);
  for (const Option& option : waiter.workload->status.options) {
    if (option.state != OptionState::Pending) continue;
    if (auto fit = fit_on_any_flavor({snapshot, waiter, *waiter.waits_in, &option})) return fit;
  }
  return std::nullopt;
}

Entry make_entry(Snapshot& snapshot, WorkloadSnapshot& workload) {
  Entry entry{.workload = &workload, .queue = workload.waits_in};
  entry.refusal = refusal_of(workload, *entry.queue, snapshot.objects());
  if (entry.refusal) {
    entry.outcome = Outcome::Refused;
  } else if (workload.workload->has_options()) {
    WhatIf without_siblings(snapshot.fleet());
    without_siblings.take_out(workload);
    nominate_options(snapshot, entry);
  } else {
    Attempt attempt{snapshot, workload, *entry.queue, nullptr, workload.workload->status.bookmarks.marks};
    attempt.may_preempt = may_preempt(*workload.workload, nullptr);
    entry.nomination = nominate(attempt);
  }
  return entry;
}

}  // namespace berth::engine
