#include "engine/round/cycle.h"

#include "engine/binding/binding.h"
#include "engine/lifecycle/settle.h"
#include "engine/lifecycle/usage_history.h"
#include "engine/round/heads.h"
#include "engine/round/parked_recheck.h"

namespace berth::engine {
namespace {

/// Heads of many queues, each going round its own flavors, could take very long to repeat together.
constexpr std::size_t most_idle_rounds = 4096;

bool out_of_work(const CycleSummary& summary, const CycleLimits& limits) {
  return limits.rounds_only ? summary.rounds >= *limits.rounds_only
                            : summary.progress.reserved + summary.progress.evicted >= limits.budget;
}

/// While nodes are set aside, whether a pod set without a topology fits goes by the pods that are bound.
std::int64_t bind_early(State& state) {
  // Each that waits for its nodes would be tried again after every round.
  constexpr std::size_t most_unbound = 100;
  const auto is_plain = [](const ClusterQueueSnapshot& queue) { return !queue.all_flavors_have_topology; };
  if (!state.snapshot().policy().calendar.is_in_force(state.now()) || state.agenda().unbound.size() > most_unbound ||
      std::ranges::none_of(state.snapshot().forest().queues(), is_plain))
    return 0;
  const std::int64_t bound = bind_pods(state);
  settle_due(state);
  return bound;
}

/// Bookmarks alone can go round for ever, so rounds have settled once they change nothing else and the bookmarks
/// are back where they have been.
void run_rounds(State& state, const CycleLimits& limits, CycleSummary& summary) {
  std::set<std::uint64_t> bookmarks_seen;
  Backfill backfill(state.snapshot(), state.now());
  ParkedRecheck recheck(state, backfill);
  bool has_settled = false;
  while (!summary.settled && !out_of_work(summary, limits)) {
    bookmarks_seen.insert(state.snapshot().bookmark_digest());
    const Progress before = summary.progress;
    const Decisions decisions =
        decide_round(state.snapshot(), nominate_heads(state, backfill, summary.progress), backfill);
    if (!limits.rounds_only) recheck.note(decisions.entries);
    apply_decisions(state, decisions, summary.progress);
    ++summary.rounds;
    if (limits.on_round) limits.on_round(summary.progress.reserved > before.reserved);
    if (!limits.rounds_only) settle_due(state);
    if (!limits.rounds_only && summary.progress.reserved > before.reserved) summary.bound += bind_early(state);

    if (summary.progress != before) bookmarks_seen.clear();
    summary.settled =
        bookmarks_seen.contains(state.snapshot().bookmark_digest()) || bookmarks_seen.size() >= most_idle_rounds;
    has_settled = has_settled || summary.settled;
    if (has_settled && summary.progress == before && !limits.rounds_only &&
        recheck.wake_one(summary.progress.reserved)) {
      summary.settled = false;
      bookmarks_seen.clear();
    }
  }
  // The next cycle will not know of them.
  while (!limits.rounds_only && !summary.settled && recheck.wake_one(summary.progress.reserved)) continue;
}

}  // namespace

CycleSummary run_cycle(State& state, const CycleLimits& limits) {
  CycleSummary summary;
  if (limits.rounds_only) {
    run_rounds(state, limits, summary);
    return summary;
  }
  sample_usage(state);
  wake_due_queues(state);
  settle_due(state);
  std::size_t holders = 0;
  // Binding takes back the quota of those whose nodes have been set aside.
  do {
    summary.settled = false;
    run_rounds(state, limits, summary);
    state.agenda().just_reported.clear();
    holders = state.snapshot().holders().size();
    summary.bound += bind_pods(state);
    settle_due(state);
  } while (summary.settled && state.snapshot().holders().size() != holders);
  if (limits.launch) {
    launch_pods(state);
    settle_due(state);
  }
  summary.settled = summary.settled && state.snapshot().holders().size() == holders;
  if (summary.settled) state.agenda().settled_revision = state.revision();
  return summary;
}

bool is_at_rest(State& state) {
  return state.agenda().settled_revision == state.revision() &&
         next_deadline(state).value_or(Time::max()) > state.now();
}

std::optional<Time> next_deadline(State& state) {
  std::optional<Time> next = next_sample(state);
  keep_earliest(next, state.agenda().deadlines.earliest());
  keep_earliest(next, next_change_of_rules(state));
  return next;
}

}  // namespace berth::engine
