#include "engine/explain.h"

#include "engine/entry.h"
#include "engine/lifecycle/queue_rules.h"
#include "engine/outcomes.h"
#include "engine/round.h"
#include "engine/what_if.h"

namespace berth::engine {
namespace {

using Lines = std::vector<std::string>;

std::string_view words_for(Mismatch mismatch) {
  switch (mismatch) {
    case Mismatch::NotAllowed: return "is not among the flavors that it may use";
    case Mismatch::NeedsTopologyRequest: return "has a topology, and the pods ask for none";
    case Mismatch::LacksTopology: return "has no topology";
    case Mismatch::LacksLevel: return "has a topology without the level that the pods ask for";
    case Mismatch::Taint: return "has a taint that the pods do not tolerate";
    default: return "has labels that the pods' selector or affinity rules out";
  }
}

void explain_uncovered(const Attempt& attempt, Lines& lines) {
  if (attempt.snapshot.configuration().resources.ignore_undeclared) return;
  for (const Demand::PodSet& pod_set : attempt.workload.demand->pod_sets) {
    for (const auto& [resource, amount] : pod_set.quota) {
      if (amount == 0 || attempt.queue.covers(resource)) continue;
      const std::string& name = attempt.snapshot.resources().name(resource);
      lines.push_back(cat("it needs ", format_amount(name, amount), " ", name, " for each pod, and ClusterQueue ",
                          attempt.queue.name, " has no quota for ", name));
    }
  }
}

void explain_flavors(const Attempt& attempt, const std::vector<FlavorNote>& notes, Lines& lines) {
  for (const FlavorNote& note : notes) {
    if (note.mismatch == Mismatch::NotAllowed && attempt.option) continue;
    if (note.mismatch) lines.push_back(cat("flavor ", *note.offer->name, " ", words_for(*note.mismatch)));
    for (const auto& [pair, wanted] : note.shortages) {
      const std::string& resource = attempt.snapshot.resources().name(attempt.queue.tree->pairs[pair].resource);
      const Amount ceiling = attempt.queue.cells[pair].ceiling;
      lines.push_back(
          cat("flavor ", *note.offer->name, ": it needs ", format_amount(resource, wanted), " ", resource,
              wanted > ceiling
                  ? cat(", and the queue can never have more than ", format_amount(resource, ceiling))
                  : cat(", and the queue has ", format_amount(resource, attempt.queue.available(pair)), " free")));
    }
  }
}

std::string explain_gang(const Gang& gang, Occupancy occupancy) {
  const DomainTree& tree = gang.topology->tree();
  const auto search = resolve(gang);
  if (!search)
    return tree.leaves().empty() ? "it has no usable node"
                                 : "the slices do not lie below each other and the level asked for";
  CapacityIndex& index = gang.topology->index(search->shape, occupancy);
  const auto& ranking = index.ranking(search->start);
  const std::int64_t best = ranking.empty() ? 0 : ranking.rbegin()->slices;
  const std::int64_t size = search->shape.slicing.size();
  const auto excluded = std::ranges::count(index.eligibility().worker, false);
  return cat(search->required ? cat("the best ", tree.topology().levels[search->start], " has room for ", best)
                              : cat("all nodes together have room for ", index.total_slices()),
             " of ", counted(search->slices, size == 1 ? "pod" : "slice"), size == 1 ? "" : cat(" of ", size),
             occupancy == Occupancy::Emptied ? ", even when empty" : "",
             excluded == 0 ? "" : cat("; taints, selectors or affinity rule out ", counted(excluded, "node")));
}

/// One assignment at full size, from the first flavor on.
Assignment explain_attempt(Attempt attempt, Lines& lines) {
  const Workload& workload = *attempt.workload.workload;
  std::vector<int> counts;
  for (std::size_t i = 0; i < workload.pod_sets().size(); ++i) counts.push_back(workload.count(i));
  std::vector<FlavorNote> notes;
  attempt.notes = &notes;
  Assignment assignment = assign_flavors(attempt, counts);
  explain_uncovered(attempt, lines);
  explain_flavors(attempt, notes, lines);
  if (assignment.mode == Mode::Fit || assignment.obstacle < Obstacle::NodesTooSmall) return assignment;
  const Occupancy occupancy = assignment.obstacle == Obstacle::NodesTooSmall ? Occupancy::Emptied : Occupancy::AsItIs;
  assignment.gangs.inspect_failure(occupancy, [&](const GangPlan::Step& step) {
    lines.push_back(cat("flavor ", step.gang.topology->name(), ": ", explain_gang(step.gang, occupancy)));
  });
  return assignment;
}

void explain_option(Snapshot& snapshot, WorkloadSnapshot& waiter, const Option& option, Lines& lines) {
  Lines own;
  if (option.state == OptionState::Pending && waiter.waits_in) {
    WhatIf without_siblings(snapshot.fleet());
    without_siblings.take_out(waiter);
    explain_attempt({snapshot, waiter, *waiter.waits_in, &option}, own);
  }
  if (option.state == OptionState::Scheduled && option.activates_at)
    own.push_back(cat("from ", format_time(*option.activates_at)));
  if (!option.reason.empty()) own.push_back(option.reason);
  lines.push_back(cat("option ", option.name, " is ", name_of(option.state), own.empty() ? "" : ": ", join(own, "; ")));
}

/// Without a topology, quota alone admits a gang, and only binding would find that the nodes cannot hold it.
std::optional<std::string> too_big_to_bind(Snapshot& snapshot, const WorkloadSnapshot& waiter) {
  Fleet& fleet = snapshot.fleet();
  for (std::size_t i = 0; i < waiter.demand->pod_sets.size() && !fleet.nodes().empty(); ++i) {
    const int count = waiter.workload->count(i);
    std::int64_t room = 0;
    for (NodeId node = 0; node < fleet.nodes().size() && room < count; ++node) {
      room += fleet.node_room(Occupancy::Emptied).fit(node, waiter.demand->pod_sets[i].pod->request);
    }
    if (room < count)
      return cat("all nodes together have room for ", room, " of ", counted(count, "pod"), ", even when empty");
  }
  return std::nullopt;
}

/// Whether one that fits on its own was parked after giving way to another queue's head, or would give way now.
bool gives_way(Snapshot& snapshot, const WorkloadSnapshot& waiter) {
  return waiter.waits_in->waiting.is_parked(waiter) ||
         std::ranges::any_of(decide_round(snapshot).entries, [&](const Entry& entry) {
           return entry.workload == &waiter && entry.outcome != Outcome::Reserved &&
                  entry.outcome != Outcome::AwaitingReadiness;
         });
}

Account explain_turn(State& state, WorkloadSnapshot& waiter) {
  ClusterQueueSnapshot& queue = *waiter.waits_in;
  const Entry entry = make_entry(state.snapshot(), waiter);
  const auto& [assignment, victims] = entry.nomination;
  Account account;
  if (!waiter.workload->has_options()) explain_attempt({state.snapshot(), waiter, queue}, account.details);
  const WorkloadSnapshot* head = queue.waiting.head();
  if (!entry.nomination.viable()) {
    Hindrance obstacle = hindrance_for(assignment.obstacle);
    return {std::string(obstacle.reason), std::move(obstacle.message), std::move(account.details)};
  }
  if (head && head != &waiter && queue.waiting.goes_before(*head, waiter)) {
    return {"WaitingForItsTurn", cat(head->workload->name.text(), " is ahead of it in ClusterQueue ", queue.name),
            std::move(account.details)};
  }
  if (victims.empty() && gives_way(state.snapshot(), waiter)) {
    return {"GivingWay",
            "it fits, but another ClusterQueue's workload came first for that room; "
            "it gets another turn when quota is freed"};
  }
  if (victims.empty()) return {"PendingEvaluation", "it fits now, and waits for the next cycle"};
  for (const Victim& victim : victims) {
    account.details.push_back(
        cat(victim.holder->workload->name.text(), victim.holder->leaving ? " is stopping" : " would be preempted"));
  }
  return {"WaitingForPreemptedWorkloads", cat("it fits once ", counted(victims.size(), "workload"), " has made room"),
          std::move(account.details)};
}

Account explain_waiting(State& state, const Workload& workload) {
  if (auto hindrance = hindrance_of(state, workload))
    return {std::string(hindrance->reason), std::move(hindrance->message)};
  if (const auto at = workload.status.requeue_at; at && *at > state.now()) {
    Account account{"BackingOff", cat("it is backing off until ", format_time(*at))};
    if (const Condition* evicted = workload.status.conditions.if_true(condition::evicted))
      account.details.push_back(evicted->message);
    return account;
  }
  WorkloadSnapshot& waiter = state.snapshot().of(workload.id);
  if (waiter.waits_in) return explain_turn(state, waiter);
  return {std::string(workload.reason()),
          workload.has_options() ? "none of its options is pending" : "it is not queued"};
}

Account explain_holding(const Workload& workload) {
  const WorkloadStatus& status = workload.status;
  const std::string reason(workload.reason());
  if (workload.leaving()) {
    const std::string& cause =
        status.ending ? status.ending->message : status.conditions.find(condition::evicted)->message;
    return {reason, cat("it keeps its quota until its pods have stopped", cause.empty() ? "" : "; ", cause)};
  }
  if (const Condition* unbound = status.conditions.if_false(condition::pods_bound)) return {reason, unbound->message};
  if (status.last_failure && find_by(status.pods, &Pod::state, PodState::Failed)) {
    return {reason, "it is running, and a pod has failed", {status.last_failure->message}};
  }
  if (workload.admitted())
    return {reason,
            workload.state() == WorkloadState::Running ? "it is running" : "it is admitted, and waits to be started"};
  Account account{reason, "it holds quota, and waits for its admission checks"};
  for (const CheckState& check : status.checks)
    account.details.push_back(cat("check ", check.name, " is ", name_of(check.verdict)));
  return account;
}

}  // namespace

Account explain(State& state, const Workload& workload) {
  Account account = workload.holds_quota() ? explain_holding(workload) : explain_waiting(state, workload);
  for (const Option& option : workload.status.options) {
    explain_option(state.snapshot(), state.snapshot().of(workload.id), option, account.details);
  }
  if (workload.has_preempted_too_often() && !workload.admitted()) {
    account.details.emplace_back(
        "it keeps preempting while nothing finishes, so it may not preempt again until something does");
  }
  if (workload.has_options() &&
      std::ranges::any_of(workload.pod_sets(), [](const PodSet& each) { return each.min_count.has_value(); })) {
    account.details.emplace_back("minCount is ignored, because its ClusterQueue has a concurrentAdmissionPolicy");
  }
  return account;
}

std::optional<std::string> why_it_never_fits(State& state, const Workload& workload) {
  WorkloadSnapshot& waiter = state.snapshot().of(workload.id);
  ClusterQueueSnapshot* queue = state.snapshot().queue_of(workload);
  if (!queue || !queue->active()) return std::nullopt;
  Attempt attempt{state.snapshot(), waiter, *queue};
  attempt.may_preempt = false;
  attempt.site_to_itself = true;
  Lines lines;
  // Bookmarks lead through the flavors whose quota would do, in case the nodes of the first would not.
  for (std::vector<Bookmark> marks;; attempt.bookmarks = marks) {
    Assignment assignment = explain_attempt(attempt, lines);
    if (assignment.mode != Mode::NoFit)
      return assignment.gangs.empty() ? too_big_to_bind(state.snapshot(), waiter) : std::nullopt;
    if (assignment.bookmarks.empty() || assignment.bookmarks == marks || lines.size() > 64) break;
    marks = std::move(assignment.bookmarks);
  }
  return lines.empty() ? "no flavor of its queue suits its pods" : join(lines, "; ");
}

}  // namespace berth::engine
