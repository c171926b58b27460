#include "engine/round/entry.h"

#include "engine/snapshot/what_if.h"

namespace berth::engine {
namespace {

bool awaits_victims(const Snapshot& snapshot, const Workload& workload, const Option& option) {
  return option.preempted_at && std::ranges::any_of(workload.status.turn.claim, [&](const ClaimedVictim& victim) {
           return snapshot.still_holds(victim);
         });
}

bool fits_only_on_reserved_nodes(const Attempt& attempt) {
  Attempt afterwards = attempt;
  afterwards.starts_at = Time::max();
  if (attempt.closed_nodes() == afterwards.closed_nodes()) return false;
  const Nomination with_all = nominate(afterwards);
  // Without a placement, being viable says nothing of the nodes.
  return (with_all.viable() && !with_all.assignment.gangs.empty()) ||
         (!fits_an_empty_site(attempt) && fits_an_empty_site(afterwards));
}

Nomination nominate_in_turn(const Attempt& attempt, Entry& entry, Backfill& backfill) {
  Nomination nomination = nominate(attempt);
  if (nomination.viable()) {
    const auto verdict = backfill.vet(attempt, entry.promised, nomination);
    if (verdict.delayed || nomination.viable()) entry.site_promises = verdict;
  } else if (attempt.closed_nodes() && fits_only_on_reserved_nodes(attempt)) {
    nomination.assignment.mode = Mode::NoFit;
    nomination.assignment.obstacle = Obstacle::NodesReserved;
  }
  return nomination;
}

Attempt attempt_for(Snapshot& snapshot, const Entry& entry, const Option* option) {
  return {.snapshot = snapshot,
          .workload = *entry.workload,
          .queue = *entry.queue,
          .option = option,
          .may_preempt = may_preempt(*entry.workload->workload, option),
          .asks_policy = snapshot.policy().is_in_use()};
}

void nominate_options(Snapshot& snapshot, Entry& entry, Backfill& backfill) {
  const Workload& workload = *entry.workload->workload;
  const Bookmarks& bookmarks = workload.status.turn.bookmarks;
  const auto& options = workload.status.options;
  const Option* resumed = find_by(options, &Option::name, bookmarks.option);
  for (const Option& option : options) {
    if (option.state != OptionState::Pending || (resumed && &option < resumed)) continue;
    Attempt attempt = attempt_for(snapshot, entry, &option);
    if (&option == resumed) attempt.bookmarks = bookmarks.marks;

    Nomination nomination = nominate_in_turn(attempt, entry, backfill);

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

}  // namespace

Attempt Entry::attempt(Snapshot& snapshot) const { return attempt_for(snapshot, *this, option); }

Entry make_entry(Snapshot& snapshot, WorkloadSnapshot& workload, Backfill& backfill) {
  Entry entry{.workload = &workload, .queue = workload.waits_in};
  entry.refusal = refusal_of(workload, *entry.queue, snapshot.objects());
  if (entry.refusal) entry.outcome = Outcome::Refused;
  if (!entry.refusal) entry.objection = snapshot.policy().objection_to(workload);
  if (entry.refusal || entry.objection) return entry;

  entry.resumed = !workload.workload->status.turn.bookmarks.marks.empty();
  entry.promised = backfill.promised_before(workload);
  if (snapshot.policy().is_in_use()) entry.promises = backfill.promises_binding(*entry.queue);
  if (workload.workload->has_options()) {
    WhatIf without_siblings(snapshot.fleet());
    without_siblings.take_out(workload);
    nominate_options(snapshot, entry, backfill);
  } else {
    Attempt attempt = entry.attempt(snapshot);
    attempt.bookmarks = workload.workload->status.turn.bookmarks.marks;
    entry.nomination = nominate_in_turn(attempt, entry, backfill);
  }
  return entry;
}

}  // namespace berth::engine
