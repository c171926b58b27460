#include "engine/round/round.h"

#include <map>
#include <tuple>

#include "engine/snapshot/what_if.h"

namespace berth::engine {
namespace {

/// The victims of the entries settled so far. They stay in the snapshot, and are taken out for each question.
class EarlierVictims {
 public:
  EarlierVictims() = default;
  EarlierVictims(const EarlierVictims&) = delete;
  EarlierVictims& operator=(const EarlierVictims&) = delete;
  ~EarlierVictims() {
    for (WorkloadSnapshot* holder : holders_) holder->victim_in_this_round = false;
  }

  void add(WorkloadSnapshot& holder) {
    holder.victim_in_this_round = true;
    holders_.push_back(&holder);
    Usage& sum = charges_[holder.holds_in];
    for (const auto& [pair, amount] : holder.charge) sum.add(pair, amount);
    if (!holder.node_usage.empty()) on_nodes_.push_back(&holder.node_usage);
  }

  void take_out(WhatIf& what_if) const {
    for (const auto& [queue, usage] : charges_) what_if.use(*queue, usage, -1);
    for (const NodeUsage* usage : on_nodes_) what_if.assign(*usage, -1);
  }

 private:
  std::vector<WorkloadSnapshot*> holders_;
  std::map<ClusterQueueSnapshot*, Usage> charges_;
  std::vector<const NodeUsage*> on_nodes_;
};

bool shares_a_victim(const Entry& entry) {
  return std::ranges::any_of(entry.nomination.victims,
                             [](const Victim& victim) { return victim.holder->victim_in_this_round; });
}

class Round {
 public:
  Round(Snapshot& snapshot, Backfill& backfill)
      : snapshot_(snapshot),
        fleet_(snapshot.fleet()),
        backfill_(backfill),
        booked_(fleet_),
        drawings_(snapshot.policy()),
        not_ready_(snapshot.holders_not_ready()) {}

  Decisions run(std::vector<Entry> entries) {
    decisions_.entries = std::move(entries);
    nominate_repairs();
    for (RepairDecision& decision : decisions_.repairs) settle_repair(decision);
    take_turns(decisions_.entries, snapshot_.configuration().fair_sharing(), [this](Entry& entry) {
      entry.outcome = settle(entry);
      if (entry.outcome == Outcome::AwaitingReadiness) return false;
      decisions_.turns.push_back(&entry);
      return true;
    });
    for (Entry& entry : decisions_.entries) {
      if (entry.refusal || entry.outcome == Outcome::AwaitingReadiness) decisions_.turns.push_back(&entry);
    }
    return std::move(decisions_);
  }

 private:
  enum class Shortfall : std::uint8_t { None, Quota, Nodes };

  std::optional<Repair> plan(const WorkloadSnapshot& holder) {
    const Policy& policy = snapshot_.policy();
    return plan_repair(holder, fleet_, snapshot_.configuration().balanced_placement,
                       policy.calendar.closed_to_holder(holder, policy.now()));
  }

  void nominate_repairs() {
    for (const WorkloadId id : snapshot_.due_for_repair()) {
      WorkloadSnapshot& holder = snapshot_.of(id);
      decisions_.repairs.push_back({.holder = &holder, .repair = plan(holder)});
    }
    std::ranges::sort(decisions_.repairs, {}, [](const RepairDecision& decision) {
      const WorkloadSnapshot& holder = *decision.holder;
      return std::tuple(-std::int64_t{holder.priority}, holder.order_time,
                        holder.workload->status.admission->cluster_queue, holder.workload->name.text());
    });
  }

  void settle_repair(RepairDecision& decision) {
    std::optional<Repair>& repair = decision.repair;
    if (repair && !has_room(repair->added, usage_of(repair->added))) repair = plan(*decision.holder);
    if (repair) booked_.assign(usage_of(repair->added), 1);
  }

  /// An entry is judged as if its workload's other options held nothing.
  static void take_out_siblings(WhatIf& what_if, const Entry& entry) {
    if (entry.option && !entry.workload->victim_in_this_round) what_if.take_out(*entry.workload);
  }

  Shortfall recheck(const Entry& entry) {
    const auto& [assignment, victims] = entry.nomination;
    WhatIf gone(fleet_);
    earlier_victims_.take_out(gone);
    take_out_siblings(gone, entry);
    for (const Victim& victim : victims) gone.take_out(*victim.holder);
    if (!entry.queue->has_room(assignment.usage)) return Shortfall::Quota;
    return has_room(assignment.placements, usage_of(assignment.placements)) ? Shortfall::None : Shortfall::Nodes;
  }

  void recompute(Entry& entry, bool earlier_victims_gone) {
    WhatIf gone(fleet_);
    if (earlier_victims_gone) earlier_victims_.take_out(gone);
    take_out_siblings(gone, entry);
    Attempt attempt = entry.attempt(snapshot_);
    attempt.pinned = &entry.nomination.assignment;

    attempt.earlier_victims_gone = earlier_victims_gone;
    entry.nomination = nominate(attempt);
    entry.recomputed = true;
  }

  Outcome settle(Entry& entry) {
    const auto& [assignment, victims] = entry.nomination;
    if (assignment.mode == Mode::NoFit) return Outcome::NoFit;
    // It is about to lose all that it holds, and starts over then.
    if (entry.workload->victim_in_this_round) return Outcome::Skipped;

    std::optional<Shortfall> shortfall;
    const bool overlapped = shares_a_victim(entry);
    if (!overlapped) shortfall = recheck(entry);
    // A promise cannot be checked against bookings, so one that has to keep it tries again in the next round.
    if (!entry.promised && (overlapped || shortfall == Shortfall::Nodes)) {
      recompute(entry, overlapped);
      shortfall.reset();
    }

    if (assignment.mode == Mode::NoFit) return Outcome::NoFit;
    if (!entry.nomination.viable()) return hold_capacity(entry, Outcome::Blocked);
    if (overlapped && assignment.mode == Mode::Fit) return book(entry, Outcome::Deferred);
    if (shares_a_victim(entry) || (shortfall ? *shortfall : recheck(entry)) != Shortfall::None) {
      return hold_capacity(entry, Outcome::Skipped);
    }
    if (assignment.mode == Mode::Fit) return reserve(entry);
    for (const Victim& victim : victims) earlier_victims_.add(*victim.holder);
    return book(entry, Outcome::Preempting);
  }

  /// Each entry has passed the rules by itself, and on the nodes that it was first nominated for.
  bool passes_rules_beside_others(Entry& entry) {
    WhatIf gone(fleet_);
    take_out_siblings(gone, entry);
    if ((has_reserved_ || entry.recomputed) &&
        !backfill_.still_keeps_site_promises(entry.attempt(snapshot_), entry.nomination)) {
      entry.nomination.assignment.obstacle = Obstacle::PromisedOnSite;
      return false;
    }
    return drawings_.take(*entry.workload, entry.nomination.assignment.counts());
  }

  Outcome reserve(Entry& entry) {
    const Workload& workload = *entry.workload->workload;
    const auto& readiness = snapshot_.configuration().wait_for_pods_ready;
    const int own = workload.holds_quota() && !workload.pods_ready() ? 1 : 0;
    if (readiness && readiness->block_admission && not_ready_ > own) return Outcome::AwaitingReadiness;
    if (snapshot_.policy().is_in_use() && !passes_rules_beside_others(entry))
      return has_reserved_ ? Outcome::Skipped : Outcome::NoFit;
    has_reserved_ = true;
    if (!workload.holds_quota()) ++not_ready_;
    return book(entry, Outcome::Reserved);
  }

  void book_nodes(const Entry& entry) {
    booked_.assign(usage_of(entry.nomination.assignment.placements).beyond(entry.workload->node_usage), 1);
  }

  Outcome book(const Entry& entry, Outcome outcome) {
    booked_.use(*entry.queue, entry.nomination.assignment.usage.beyond(entry.workload->charge), 1);
    book_nodes(entry);
    return outcome;
  }

  /// Keeps later entries off the room that this one is waiting for, unless it could take that back from them anyway.
  Outcome hold_capacity(const Entry& entry, Outcome outcome) {
    const bool could_reclaim = entry.queue->spec->preemption.reclaim == PreemptionPolicy::Any;
    if (!entry.workload->has_claim() && (outcome == Outcome::Skipped || could_reclaim || entry.workload->holds_in)) {
      return outcome;
    }
    const Assignment& assignment = entry.nomination.assignment;
    Usage held;
    for (const auto& [pair, wanted] : assignment.usage.beyond(entry.workload->charge)) {
      const QuotaCell& cell = entry.queue->cells[pair];
      const Amount limit =
          assignment.level == 0 ? cell.nominal : plus(cell.nominal, cell.borrowing_limit.value_or(unlimited));
      const Amount amount = std::min(wanted, minus(limit, saturate(cell.used)));
      if (amount > 0) held.add(pair, amount);
      if (amount < 0 && assignment.level > 0) booked_.use_locally(*entry.queue, pair, amount);
    }
    booked_.use(*entry.queue, held, 1);
    book_nodes(entry);
    return outcome;
  }

  Snapshot& snapshot_;
  Fleet& fleet_;
  Backfill& backfill_;
  WhatIf booked_;
  Drawings drawings_;
  bool has_reserved_ = false;
  EarlierVictims earlier_victims_;
  std::int64_t not_ready_;
  Decisions decisions_;
};

}  // namespace

Decisions decide_round(Snapshot& snapshot, std::vector<Entry> entries, Backfill& backfill) {
  return Round(snapshot, backfill).run(std::move(entries));
}

}  // namespace berth::engine
