#include "engine/round/outcomes.h"

namespace berth::engine {
namespace {

Admission admission_for(const Entry& entry, const ResourceIds& resources) {
  const Assignment& assignment = entry.nomination.assignment;
  Admission admission{.cluster_queue = std::string(entry.queue->name),
                      .option = entry.option ? entry.option->name : ""};
  for (std::size_t i = 0; i < assignment.pod_sets.size(); ++i) {
    PodSetAssignment pod_set{.name = entry.workload->workload->pod_sets()[i].name,
                             .count = assignment.pod_sets[i].count};
    for (const Grant& grant : assignment.pod_sets[i].grants) {
      pod_set.resources.push_back(
          {.resource = resources.name(grant.resource), .flavor = *grant.offer->name, .amount = grant.amount});
    }
    std::ranges::sort(pod_set.resources, {}, &ResourceAssignment::resource);
    if (!assignment.placements.empty() && assignment.placements[i].topology) {
      pod_set.topology = assignment.placements[i].to_assignment();
    }
    admission.pod_sets.push_back(std::move(pod_set));
  }
  return admission;
}

/// Carries out the outcome of one entry.
class Applier {
 public:
  Applier(State& state, const Entry& entry, Progress& progress)
      : state_(state),
        entry_(entry),
        queue_(*entry.queue),
        workload_(*entry.workload->workload),
        option_(entry.option ? entry.option->name : ""),
        progress_(progress),
        best_effort_(queue_.spec->strategy != QueueingStrategy::StrictFIFO || workload_.holds_quota()) {}

  void apply() {
    if (entry_.outcome == Outcome::Preempting) {
      const std::int64_t before = progress_.evicted;
      for (const Victim& victim : entry_.nomination.victims) preempt(victim);
      if (progress_.evicted > before)
        state_.edit(workload_, [](Workload& edited) { ++edited.status.turn.preemptions; });
    }
    // With options, an entry can be the victim of another in the same round.
    if (!entry_.workload->waits_in) return;
    switch (entry_.outcome) {
      case Outcome::Reserved: return reserve_quota();
      case Outcome::Refused: return refuse();
      case Outcome::Preempting:
      case Outcome::Deferred: return await_victims();
      default: return keep_waiting();
    }
  }

 private:
  void reserve_quota() {
    ++progress_.reserved;
    Admission admission = admission_for(entry_, state_.snapshot().resources());
    if (queue_.waiting.memory().sticky == workload_.uid) state_.make_sticky(queue_, nullptr);
    state_.edit(workload_, [&](Workload& edited) {
      edited.status.turn.claim.clear();
      edited.status.turn.bookmarks = {};
      reserve(state_, edited, std::move(admission));
    });
    if (entry_.site_promises.overtakes) state_.wake_those_behind_rules();
  }

  void preempt(const Victim& victim) {
    const Workload& holder = *victim.holder->workload;
    if (holder.leaving() && !find_by(holder.status.options, &Option::destination, true)) return;
    ++progress_.evicted;
    const std::string message = formatted("{}{} in ClusterQueue {}", preempted_by, workload_.name.text(), queue_.name);
    const std::string_view reason = name_of(victim.reason);
    state_.edit(holder, [&](Workload& edited) {
      if (!edited.leaving()) edited.status.conditions.set_true(condition::preempted, reason, state_.now(), message);
      evict(state_, edited,
            {.reason = eviction::preempted,
             .message = message,
             .cause = "",
             .detail = {{"preemptor", workload_.name.text()},
                        {"preemptorUid", workload_.uid},
                        {"preemptorQueue", std::string(queue_.name)},
                        {"preemptionReason", std::string(reason)}}});
    });
  }

  [[nodiscard]] std::vector<ClaimedVictim> victims_still_holding() const {
    auto claim = workload_.status.turn.claim;
    std::erase_if(claim, [this](const ClaimedVictim& victim) { return !state_.snapshot().still_holds(victim); });
    return claim;
  }

  void await_victims() {
    auto claim = workload_.status.turn.claim;
    if (entry_.outcome == Outcome::Preempting) {
      claim = victims_still_holding();
      for (const Victim& victim : entry_.nomination.victims) {
        const Workload& holder = *victim.holder->workload;
        ClaimedVictim claimed{.uid = holder.uid, .attempt = holder.status.admission->attempt};
        if (!contains(claim, claimed)) claim.push_back(std::move(claimed));
      }
      mark_preempting_option();
    }
    remember(std::move(claim), {});
    if (queue_.spec->strategy == QueueingStrategy::BestEffortFIFO) state_.make_sticky(queue_, entry_.workload);
    say({.reason = "WaitingForPreemptedWorkloads",
         .message = "the workloads that make room for it have not stopped yet"});
  }

  void mark_preempting_option() {
    const Option* option = find_by(workload_.status.options, &Option::name, option_);
    if (!option || option->preempted_at) return;
    state_.edit(workload_, [this](Workload& edited) {
      find_by(edited.status.options, &Option::name, option_)->preempted_at = state_.now();
    });
  }

  void refuse() {
    remember({}, {});
    const bool unselected = entry_.refusal == Refusal::NamespaceNotSelected;
    if (unselected || best_effort_ || entry_.refusal == Refusal::TimeLimitTooLong) {
      ++progress_.parked;
      state_.edit(workload_, [&](Workload& edited) {
        edited.status.turn.parking = unselected ? Parking::UntilSelected : Parking::UntilWoken;
      });
    }
    if (auto hindrance = hindrance_of(state_, workload_)) say(std::move(*hindrance));
  }

  void keep_waiting() {
    const auto& [assignment, victims] = entry_.nomination;
    const bool had_its_turn = entry_.outcome != Outcome::AwaitingReadiness;
    const bool keeps_claim = !had_its_turn || !victims.empty() || !victims_still_holding().empty();
    Bookmarks bookmarks;
    if (!assignment.bookmarks.empty()) bookmarks = {.marks = assignment.bookmarks, .option = option_, .recent = true};
    remember(keeps_claim ? workload_.status.turn.claim : std::vector<ClaimedVictim>(), std::move(bookmarks));

    if (entry_.failed() && best_effort_ && assignment.bookmarks.empty() && workload_.status.turn.claim.empty()) {
      ++progress_.parked;
      park_class(state_, entry_);
    }
    if (!had_its_turn) return say(earlier_pods_not_ready());
    say(hindrance_for(assignment.obstacle));
  }

  void remember(std::vector<ClaimedVictim> claim, Bookmarks bookmarks) {
    const WorkloadStatus& status = workload_.status;
    if (claim == status.turn.claim && bookmarks == status.turn.bookmarks) return;
    if (claim.empty() != status.turn.claim.empty()) ++progress_.claims_changed;
    state_.edit(workload_, [&](Workload& edited) {
      edited.status.turn.claim = std::move(claim);
      edited.status.turn.bookmarks = std::move(bookmarks);
    });
  }

  void say(Hindrance why) {
    if (!workload_.holds_quota()) note_hindrance(state_, workload_, std::move(why));
  }

  State& state_;
  const Entry& entry_;
  ClusterQueueSnapshot& queue_;
  const Workload& workload_;
  std::string option_;
  Progress& progress_;
  bool best_effort_;  ///< A wish to upgrade blocks nobody, even under StrictFIFO.
};

void apply_repair(State& state, const RepairDecision& decision, Progress& progress) {
  ++(decision.repair ? progress.repaired : progress.evicted);
  state.edit(*decision.holder->workload, [&](Workload& workload) {
    WorkloadStatus& status = workload.status;
    const std::string node = status.run.unhealthy_nodes.front();
    if (!decision.repair) {
      return evict(
          state, workload,
          {.reason = eviction::node_failures, .message = formatted("node {} failed and nothing can replace it", node)});
    }
    auto repaired = std::make_shared<Admission>(*status.admission);
    repaired->pod_sets = decision.repair->pod_sets;
    if (Option* option = find_by(status.options, &Option::admission, status.admission)) option->admission = repaired;
    status.admission = std::move(repaired);
    status.run.unhealthy_nodes.clear();
    state.record(workload, EventAction::Repaired, eviction::node_failures, {{"node", node}});
  });
}

void age_bookmarks(State& state, const Decisions& decisions) {
  std::set<WorkloadId> aging = state.snapshot().recently_bookmarked();
  if (aging.empty()) return;
  for (const Entry& entry : decisions.entries) aging.erase(entry.workload->workload->id);
  for (const WorkloadId id : aging) {
    state.edit(state.workload(id), [](Workload& workload) {
      Bookmarks& bookmarks = workload.status.turn.bookmarks;
      bookmarks.recent = false;
      if (bookmarks.outdated) bookmarks = {};
    });
  }
}

/// It is not worth storing for a queue that nothing but quota would wake anyway.
bool lacks_quota_at_any_size(const Entry& entry) {
  const auto is_elastic = [](const PodSet& each) { return each.min_count.has_value(); };
  return (entry.queue->uses_topology() || entry.queue->spec->strategy == QueueingStrategy::Backfill) &&
         entry.nomination.assignment.lacks_quota() &&
         std::ranges::none_of(entry.workload->workload->pod_sets(), is_elastic);
}

void expect_change_of_rules(State& state, const Entry& entry, bool has_closed_nodes) {
  const Policy& policy = state.snapshot().policy();
  const WorkloadSnapshot* promised = entry.site_promises.delayed ? entry.site_promises.delayed : entry.promised;
  const bool is_behind = promised || entry.nomination.assignment.obstacle == Obstacle::PromisedOnSite;
  std::optional<Time> until = promised ? policy.next_change(*promised) : std::nullopt;
  if (entry.objection) keep_earliest(until, entry.objection->draw.value().may_change_at(state.now()));
  if (has_closed_nodes) keep_earliest(until, policy.calendar.next_change(*entry.workload, state.now()));
  state.expect(*entry.queue, until, is_behind ? std::optional(entry.promises) : std::nullopt);
}

}  // namespace

Hindrance hindrance_for(Obstacle obstacle) {
  switch (obstacle) {
    case Obstacle::NoMatchingFlavor:
      return {.reason = "NoMatchingFlavor", .message = "no flavor of its queue suits its pods"};
    case Obstacle::ExceedsMaxQuota:
      return {.reason = "ExceedsMaxQuota", .message = "it asks for more than its queue can ever have"};
    case Obstacle::NodesTooSmall:
      return {.reason = "TopologyPlacementFailed", .message = "even empty nodes offer no placement"};
    case Obstacle::NodesInUse: return {.reason = "WaitingForQuota", .message = "the nodes have no room for it now"};
    case Obstacle::Promised:
      return {.reason = reasons::room_is_reserved, .message = "it would delay an earlier workload of its queue"};
    case Obstacle::PromisedOnSite:
      return {.reason = reasons::room_is_reserved, .message = "it would delay a workload whose start is promised"};
    case Obstacle::NodesReserved:
      return {.reason = reasons::nodes_reserved, .message = "it fits only with nodes that are set aside"};
    default: return {.reason = "WaitingForQuota", .message = "too little quota is free"};
  }
}

Hindrance hindrance_for(const Objection& objection) {
  return {.reason = objection.reason(),
          .message = objection.draw ? formatted("too little is left of Budget {}", objection.draw->balance.name)
                                    : "it would take its user past a limit of its ClusterQueue"};
}

void park_class(State& state, const Entry& entry) {
  const Policy& policy = state.snapshot().policy();
  const WorkloadSnapshot& waiter = *entry.workload;
  ClusterQueueSnapshot& queue = *entry.queue;
  const Obstacle obstacle = entry.nomination.assignment.obstacle;
  const bool was_tried_in_full = !entry.objection && !entry.recomputed && !entry.resumed && !entry.option;
  const bool lacks_quota = was_tried_in_full && lacks_quota_at_any_size(entry);
  const ClosedNodes* closed = entry.objection ? nullptr : policy.calendar.closed_to_start(waiter, state.now());

  // A time limit makes no difference to the room that a workload needs, and a longer one never helps with a promise.
  std::vector<ClassId> classes;
  if (was_tried_in_full && queue.minds_time_limits()) classes = queue.waiting.classes_like(waiter.class_id);
  const bool lacks_room = obstacle <= Obstacle::QuotaInUse || (obstacle == Obstacle::NodesInUse && !closed);
  std::erase_if(classes, [&](ClassId other) {
    return !lacks_room && (obstacle != Obstacle::PromisedOnSite || other < waiter.class_id);
  });
  classes.push_back(waiter.class_id);
  state.block(queue, classes, lacks_quota);
  if (policy.is_in_use()) expect_change_of_rules(state, entry, closed != nullptr);
}

void apply_decisions(State& state, const Decisions& decisions, Progress& progress) {
  age_bookmarks(state, decisions);
  for (const RepairDecision& decision : decisions.repairs) apply_repair(state, decision, progress);
  for (const Entry* entry : decisions.turns) Applier(state, *entry, progress).apply();
}

}  // namespace berth::engine
