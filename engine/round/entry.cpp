#include "engine/round/entry.h"

#include "engine/backfill/backfill.h"
#include "engine/snapshot/what_if.h"

namespace berth::engine {
namespace {

bool awaits_victims(const Snapshot& snapshot, const Workload& workload, const Option& option) {
  return option.preempted_at && std::ranges::any_of(workload.status.turn.claim, [&](const ClaimedVictim& victim) {
           return snapshot.still_holds(victim);
         });
}

Nomination nominate_in_turn(const Attempt& attempt, const Entry& entry, Backfill& backfill) {
  Nomination nomination = nominate(attempt);
  if (entry.promised && nomination.viable()) backfill.vet(attempt, *entry.promised, nomination);
  return nomination;
}

void nominate_options(Snapshot& snapshot, Entry& entry, Backfill& backfill) {
  const Workload& workload = *entry.workload->workload;
  const Bookmarks& bookmarks = workload.status.turn.bookmarks;
  const auto& options = workload.status.options;
  const Option* resumed = find_by(options, &Option::name, bookmarks.option);
  for (const Option& option : options) {
    if (option.state != OptionState::Pending || (resumed && &option < resumed)) continue;
    Attempt attempt{.snapshot = snapshot, .workload = *entry.workload, .queue = *entry.queue, .option = &option};
    if (&option == resumed) attempt.bookmarks = bookmarks.marks;
    attempt.may_preempt = may_preempt(workload, &option);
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

Entry make_entry(Snapshot& snapshot, WorkloadSnapshot& workload, Backfill& backfill) {
  Entry entry{.workload = &workload, .queue = workload.waits_in, .promised = backfill.promised_before(workload)};
  entry.refusal = refusal_of(workload, *entry.queue, snapshot.objects());
  if (entry.refusal) {
    entry.outcome = Outcome::Refused;
  } else if (workload.workload->has_options()) {
    WhatIf without_siblings(snapshot.fleet());
    without_siblings.take_out(workload);
    nominate_options(snapshot, entry, backfill);
  } else {
    Attempt attempt{.snapshot = snapshot,
                    .workload = workload,
                    .queue = *entry.queue,
                    .option = nullptr,
                    .bookmarks = workload.workload->status.turn.bookmarks.marks};
    attempt.may_preempt = may_preempt(*workload.workload, nullptr);
    entry.nomination = nominate_in_turn(attempt, entry, backfill);
  }
  return entry;
}

}  // namespace berth::engine
