#include "engine/explain/turn.h"

#include "engine/backfill/backfill.h"
#include "engine/explain/explain.h"
#include "engine/explain/obstacles.h"
#include "engine/explain/rules.h"
#include "engine/flavors/open_nodes.h"
#include "engine/round/outcomes.h"

namespace berth::engine {
namespace {

class TurnExplainer {
 public:
  TurnExplainer(State& settled, State& present, WorkloadSnapshot& waiter, const NameFilter& names)
      : settled_(settled),
        present_(present),
        names_(names),
        snapshot_(settled.snapshot()),
        waiter_(waiter),
        workload_(*waiter.workload),
        queue_(*waiter.waits_in),
        backfill_(snapshot_, settled.now()),
        entry_(make_entry(snapshot_, waiter, backfill_)) {}

  Explanation run() {
    Hindrance lead = leading_reason();
    result_.reason = lead.reason;
    result_.summary = std::move(lead.message);
    result_.position = queue_.waiting.count_before(waiter_) + 1;
    result_.queue_length = std::max(result_.position, queue_.waiting.size());
    say(formatted("it is number {} of {} in ClusterQueue {}", result_.position, result_.queue_length, queue_.name));
    explain_attempts(snapshot_, waiter_, names_, result_);
    result_.can_ever_fit = !why_it_never_fits(settled_, workload_, names_);
    if (!*result_.can_ever_fit) {
      say("it can never fit the site as it is");
      return std::move(result_);
    }
    if (entry_.objection) return std::move(result_);
    if (!entry_.is_passed_over()) add_victims();
    add_start();
    return std::move(result_);
  }

 private:
  void say(std::string line) { result_.details.push_back(std::move(line)); }

  Hindrance leading_reason() {
    const auto& [assignment, victims] = entry_.nomination;
    if (entry_.objection) return explain_objection(*entry_.objection, workload_, queue_);
    if (entry_.site_promises.delayed && !entry_.nomination.viable())
      return behind_promise(*entry_.site_promises.delayed);
    if (assignment.mode == Mode::NoFit && assignment.obstacle == Obstacle::NodesReserved &&
        !fit_without_preemption(snapshot_, waiter_))
      return explain_reserved_nodes(snapshot_.policy(), waiter_);
    const bool has_room = entry_.nomination.viable() || assignment.obstacle == Obstacle::Promised ||
                          fit_without_preemption(snapshot_, waiter_);
    if (!has_room) return hindrance_for(assignment.obstacle);

    const WorkloadSnapshot* head = queue_.waiting.head();
    if (head && head != &waiter_ && queue_.waiting.goes_before(*head, waiter_)) {
      return {
          .reason = "WaitingForItsTurn",
          .message = formatted("{} is ahead of it in ClusterQueue {}", names_.name_of(*head->workload), queue_.name)};
    }
    if (entry_.promised && (victims.empty() || queue_.waiting.is_parked(waiter_)))
      return behind_promise(*entry_.promised);
    if (!victims.empty()) {
      const std::string some = counted(victims.size(), "workload");
      if (std::ranges::all_of(victims, [](const Victim& victim) { return victim.holder->leaving; })) {
        return {.reason = "WaitingForPreemptedWorkloads",
                .message = formatted("it fits once {}{} stopped", some, victims.size() == 1 ? " has" : " have")};
      }
      return {.reason = "WaitingToPreempt",
              .message = formatted("it could preempt {}, and gets another turn when quota is freed", some)};
    }
    const auto& readiness = snapshot_.configuration().wait_for_pods_ready;
    if (readiness && readiness->block_admission && snapshot_.holders_not_ready() > 0) return earlier_pods_not_ready();
    // It was kept out for the room on those nodes, which others have taken since. Quota alone would not start it.
    if (workload_.reason() == reasons::nodes_reserved && open_nodes_are_full(entry_.attempt(snapshot_), assignment))
      return explain_reserved_nodes(snapshot_.policy(), waiter_);
    return {.reason = "GivingWay",
            .message =
                "it fits, but another ClusterQueue's workload came first for that room; "
                "it gets another turn when quota is freed"};
  }

  Hindrance behind_promise(const WorkloadSnapshot& promised) {
    const auto promise = backfill_.forecast(promised);
    const std::string name = names_.name_of(*promised.workload);
    if (snapshot_.policy().would_shut_out(waiter_, least_counts(workload_, *queue_.spec), promised)) {
      return {.reason = reasons::room_is_reserved,
              .message = formatted("it would use up a limit or a Budget that {} needs to start as promised", name)};
    }
    const bool dated = promise && promise->at;
    if (!workload_.spec.time_limit || dated) {
      return {.reason = hindrance_for(Obstacle::Promised).reason,
              .message = formatted(
                  "the room is reserved for {}; only a job {} may use it first", name,
                  dated ? formatted("whose time limit and grace period end by {}", format_second(*promise->at))
                        : "with a time limit")};
    }
    return {.reason = hindrance_for(Obstacle::Promised).reason,
            .message = formatted("the room is reserved for {}", name)};
  }

  void add_victims() {
    const auto& [assignment, victims] = entry_.nomination;
    for (const Victim& victim : victims) {
      const Workload& holder = *victim.holder->workload;
      const Workload* as_it_is = present_.snapshot().holder(holder.uid);
      result_.would_preempt.push_back(names_.name_of(holder));
      if (result_.would_preempt.size() > most_named) continue;
      say(cat(names_.name_of(holder), as_it_is && as_it_is->leaving() ? " is stopping" : " would be preempted"));
    }
    if (victims.size() > most_named) say(formatted("and so for {} more", victims.size() - most_named));
    if (entry_.nomination.viable() || assignment.obstacle == Obstacle::Promised) return;
    if (workload_.has_preempted_too_often()) {
      say("it keeps preempting while nothing finishes, so it may not preempt again until something does");
    } else if (queue_.spec->preemption.never()) {
      say("its ClusterQueue does not preempt");
    } else if (const auto time = when_it_may_preempt(snapshot_, waiter_)) {
      say(*time == Time::max()
              ? "those whom it may preempt are not admitted yet, and will then have their minimumRunSeconds"
              : formatted("those whom it may preempt have their minimumRunSeconds until {}", format_second(*time)));
    } else {
      say("those whom it may preempt would not free enough");
    }
  }

  void add_start() {
    const auto expected = backfill_.forecast(waiter_);
    result_.reserved = backfill_.promised_in(queue_) == &waiter_;
    if (!expected || (expected->gone.empty() && expected->at == settled_.now())) return;
    if (expected->at) {
      result_.earliest_start = SortableTime(*expected->at).text();
      const std::string time = format_second(*expected->at);
      return say(result_.reserved
                     ? formatted("room is reserved for it, and time limits let it start by {}", time)
                     : formatted("{} will free its room by {}, unless others take it first",
                                 expected->calendar_time > settled_.now() ? "the end of a reservation" : "time limits",
                                 time));
    }
    const Workload& last = *expected->gone.back()->workload;
    say(formatted("{}no start can be guaranteed, because {}{}", result_.reserved ? "room is reserved for it, but " : "",
                  names_.name_of(last),
                  last.admitted()      ? " has no time limit"
                  : last.holds_quota() ? " waits for its admission checks"
                                       : " goes first, and has no known end"));
  }

  State& settled_;
  State& present_;
  const NameFilter& names_;
  Snapshot& snapshot_;
  WorkloadSnapshot& waiter_;
  const Workload& workload_;
  ClusterQueueSnapshot& queue_;
  Backfill backfill_;
  const Entry entry_;
  Explanation result_;
};

}  // namespace

Explanation explain_turn(State& settled, State& present, WorkloadSnapshot& waiter, const NameFilter& names) {
  return TurnExplainer(settled, present, waiter, names).run();
}

}  // namespace berth::engine
