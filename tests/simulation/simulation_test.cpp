// Random sites live through random events, twice over: in a process that keeps its snapshot, and in one that is
// restarted at random.

#include "base/lookup.h"
#include "tests/simulation/foresight.h"
#include "tests/simulation/invariants.h"
#include "tests/simulation/random_site.h"
#include "tests/simulation/rule_invariants.h"
#include "tests/simulation/seeds.h"

namespace berth::testing {
namespace {

class Simulation {
 public:
  explicit Simulation(std::uint64_t seed) : chance_(seed), site_(chance_), other_chance_(~seed) {}

  /// Also makes small edits, and dry runs in one world alone. They draw on a chance of their own.
  void run_with_interludes() {
    has_interludes_ = true;
    run();
  }

  void run() {
    apply(site_.whole());
    for (int i = 0; i < 60 && !::testing::Test::HasFailure(); ++i) {
      random_event();
      if (has_interludes_) interlude();
      if (chance_.one_in(8)) both(check_why_against_a_cycle);
      if (!chance_.one_in(4)) step(Seconds(chance_.between(0, 20)));
    }
    if (::testing::Test::HasFailure()) return;
    apply(site_.all_clear());
    check_that_evictions_stop();
    check_that_whatever_fits_is_admitted();
  }

 private:
  /// Does the same to both, and expects the same refusal if there is one.
  void both(const std::function<void(World&)>& act) {
    if (chance_.one_in(3)) restarted_.database = Database::open(restarted_.path);
    std::vector<std::string> refusals;
    for (World* world : {&kept_, &restarted_}) {
      world->database->set_clock(format_time(world->machines.now = now_));
      refusals.push_back(refusal([&] { act(*world); }));
    }
    ASSERT_EQ(refusals[0], refusals[1]);
    ASSERT_THAT(refusals[0],
                ::testing::ContainsRegex("not refused|does not exist|has (not )?finished|has no |there is no |is not "
                                         "running|retry that too|maxSubmitted|NodeReservation r"));
    ASSERT_EQ(kept_.contents(), restarted_.contents());
    rules_.check(now_);
  }

  void apply(const std::string& yaml, bool keep_status = false) {
    both([&](World& world) { world.database->apply({.files = {{"random", yaml}}, .keep_status = keep_status}); });
  }

  /// Sometimes with a dry run before it.
  void change(const std::function<Applied(Database&, bool)>& act) {
    const bool tried = chance_.one_in(4);
    both([&](World& world) {
      const auto on_this_world = [&](bool dry_run) { return act(*world.database, dry_run); };
      tried ? check_dry_run_against_a_cycle(world, on_this_world) : void(on_this_world(false));
    });
  }

  void try_and_apply(const std::string& yaml, bool keep_status) {
    change([&](Database& site, bool dry_run) {
      return site.apply({.files = {{"random", yaml}}, .keep_status = keep_status, .dry_run = dry_run});
    });
  }

  void interlude() {
    if (other_chance_.one_in(6)) apply(site_.small_edit(other_chance_));
    if (other_chance_.one_in(10)) {
      for (const Delete& gone : {Delete{.kind = "node", .names = {"h05"}}, Delete{.kind = "lq", .names = {"spare"}},
                                 Delete{.kind = "cq", .names = {"spare"}}})
        both([&](World& world) { world.database->remove(gone); });
    }
    if (!other_chance_.one_in(4)) return;
    const std::string urgent = workload("tried, uid: tried", "q0", other_chance_.between(1, 3), "priority: 9");
    const std::string yaml = other_chance_.one_in(2) ? site_.small_edit(other_chance_) : urgent;
    refusal([&] { kept_.database->apply({.files = {{"tried", yaml}}, .keep_status = true, .dry_run = true}); });
  }

  void step(Duration time) {
    now_ += time;
    const std::string begun = attempts_with_pods(kept_);
    both([](World& world) { EXPECT_TRUE(world.database->drive(world.machines).settled); });
    check_what_has_started(kept_, begun);
    check_ties(kept_, awaited_);
    check_usage();
    check_nodes();
    rules_.check_calendar();
    rules_.check_that_none_is_passed_over_in_vain();
  }

  void random_event() {
    const Name any{cat("w", chance_.between(0, submitted_))};
    const int kind = chance_.between(0, 20);
    const Amend amend{.selections = {{.name = any.name}},
                      .title = chance_.one_of({"", "same"}),
                      .time_limit_seconds = chance_.one_of({0, 30, 200})};
    if (kind > 19) return both([&](World& world) { world.database->amend(amend); });
    if (kind > 18) return retry(any.name);
    if (kind > 15) return submit_with_ties();
    if (kind < 7) return try_and_apply(site_.any_workload(cat("w", submitted_++)), true);
    if (kind < 9) return try_and_apply(site_.edit(), false);
    if (kind < 11) return trouble_a_node();
    if (kind < 12) return both([&](World& world) { world.database->remove({.kind = "wl", .names = {any.name}}); });
    if (kind < 14)
      return answer_checks(chance_.one_of({Verdict::Ready, Verdict::Ready, Verdict::Retry, Verdict::Rejected}));
    const Control control{static_cast<Control::Action>(chance_.between(0, 4)), {any}, cat(chance_.between(0, 3))};
    both([&](World& world) { world.database->control(control); });
  }

  /// Not one that others were submitted after, since they are checked against its latest outcome.
  void retry(const std::string& name) {
    if (std::ranges::any_of(awaited_, [&](const auto& tie) { return tie.second.name == name; })) return;
    both([&](World& world) { world.database->retry({.selections = {{.name = name}}}); });
  }

  void submit_with_ties() {
    const Job job = site_.any_command(cat("w", submitted_), submitted_);
    ++submitted_;
    both([&](World& world) { world.database->submit(job); });
    for (const Job::After& after : job.after) awaited_.emplace_back(job.name.name, after);
  }

  void trouble_a_node() {
    if (site_.hosts() == 0) return;
    const int number = chance_.between(0, site_.hosts() - 1);
    const std::string name = cat("h", number);
    const int kind = chance_.between(0, 5);
    // The last node stays, since a site without any has no binding to check.
    if (kind == 0 && number > 0)
      return both([&](World& world) { world.database->remove({.kind = "node", .names = {name}}); });
    if (kind == 1) {
      const auto action = static_cast<NodeControl::Action>(chance_.between(0, 2));
      return change([&](Database& site, bool dry_run) { return site.control_nodes({action, {name}, dry_run}); });
    }
    apply(RandomSite::host(number, chance_.one_of({"", "", "conditions: [{type: Ready, status: Unknown}]",
                                                   "spec: {taints: [{key: bad, effect: NoSchedule}]}"})));
  }

  using Verdict = CheckAnswer::Verdict;

  void answer_checks(Verdict verdict) {
    const std::string waiting = kept_.rows(R"(
        SELECT name, iif(EXISTS (SELECT 1 FROM options WHERE workload = id AND attempt = r.attempt), option, '')
        FROM workloads_with_status JOIN reservations AS r ON r.workload = id WHERE held_until IS NULL AND r.admitted_at IS NULL)");
    for (const std::string& line : split(waiting, '\n')) {
      const auto parts = split(line, '|');
      if (parts.size() > 1)
        both([&](World& world) { world.database->answer({{parts[0]}, "ok", verdict, parts[1], "", 7}); });
    }
  }

  void check_usage() {
    for (const Top::Queue& queue : kept_.database->top().queues) {
      for (const auto& [flavor, use] : queue.uses) {
        const auto from_rows = kept_.auditor.integer(R"(
            SELECT total(most) FROM (
              SELECT max(cores) AS most FROM (
                SELECT workload, sum(amount / pods * min(pods, (document ->> ('$.podSets[' || position || '].count')) -
                                     coalesce(details ->> '$.reclaimablePods[0].count', 0))) / 1000 AS cores
                FROM reservations AS r JOIN reserved_pod_sets USING (workload, attempt)
                JOIN reserved_resources USING (workload, attempt)
                JOIN workloads_with_status AS w ON w.id = workload JOIN definitions AS d ON d.id = definition
                WHERE pod_set = position AND held_until IS NULL AND r.cluster_queue = ? AND flavor = ?
                GROUP BY workload, r.attempt)
              GROUP BY workload))",
                                                     queue.name, flavor);
        EXPECT_EQ(use.used, cat(from_rows.value())) << queue.name << " " << flavor;
      }
    }
  }

  void check_nodes() {
    EXPECT_EQ(kept_.rows(R"(
        SELECT p.node FROM pods AS p
        JOIN reserved_pod_sets AS s ON (s.workload, s.attempt, s.position) = (p.workload, p.attempt, p.pod_set)
        JOIN reserved_resources USING (workload, attempt, pod_set)
        JOIN nodes AS n ON n.name = p.node JOIN node_resources AS has ON has.node = n.id AND has.resource = 'cpu'
        WHERE ended_at IS NULL GROUP BY p.node HAVING sum(amount / s.pods) > allocatable)"),
              "")
        << "overbooked";
    EXPECT_EQ(kept_.rows(R"(
        SELECT p.node FROM pods AS p JOIN workloads AS w ON w.id = p.workload JOIN definitions AS d ON d.id = definition
        JOIN pods AS other ON other.node = p.node AND (other.workload, other.rank) != (p.workload, p.rank)
        WHERE p.ended_at IS NULL AND other.ended_at IS NULL AND p.node IN (SELECT name FROM nodes)
          AND (document ->> '$.annotations."berth/exclusive"' IS NOT NULL OR
               document ->> '$.annotations."berth/spread"' IS NOT NULL AND other.workload = p.workload))"),
              "")
        << "shared";
    EXPECT_EQ(kept_.rows("SELECT workload FROM pods JOIN reservations USING (workload, attempt) WHERE ended_at IS NULL "
                         "AND held_until IS NOT NULL"),
              "")
        << "quota was freed under a live pod";
  }

  void let_time_pass(int steps) {
    for (int i = 0; i < steps && !::testing::Test::HasFailure(); ++i) {
      answer_checks(Verdict::Ready);
      step(2min);
    }
  }

  /// Lets time pass until `query` has given the same for some steps.
  bool comes_to_rest(std::string_view query) {
    for (int i = 0; i < 40 && !::testing::Test::HasFailure(); ++i) {
      const std::string before = kept_.rows(query);
      let_time_pass(4);
      if (kept_.rows(query) == before) return true;
    }
    return false;
  }

  void check_that_evictions_stop() {
    kept_.machines.endless = restarted_.machines.endless = true;
    EXPECT_TRUE(comes_to_rest("SELECT total(evictions) FROM workloads_with_status")) << "evictions go on for ever";
    auto waiting = waiting_by_reason();
    EXPECT_THAT(waiting["PendingEvaluation"], ::testing::IsEmpty()) << "these fit, but wait";
    for (const std::string& name : waiting["GivingWay"]) check_that_no_wake_was_missed(name);
  }

  ByName<std::vector<std::string>> waiting_by_reason() {
    ByName<std::vector<std::string>> names;
    for (const WorkloadRecord& each : kept_.workloads()) {
      if (each.state == "Pending") names[kept_.database->why(each.name).reason].push_back(each.name.name);
    }
    return names;
  }

  /// While pods run on, a blocked head of another queue may keep free room for itself. Then a wake changes nothing.
  void check_that_no_wake_was_missed(const std::string& name) {
    const std::string queue =
        split(kept_.rows(cat("SELECT local_queue FROM workloads_with_status WHERE name = '", name, "'")), '|')[0];
    EXPECT_NE(kept_.auditor.integer(
                  "SELECT count(*) FROM workloads_with_status WHERE finished_at IS NULL AND local_queue != ?", queue),
              0)
        << name << " gives way to nobody";
    const std::string nudge = cat("nudge-", name);
    apply(workload(cat(nudge, ", uid: ", nudge), queue, 1), true);
    both([&](World& world) { world.database->remove({.kind = "wl", .names = {nudge}}); });
    step(0s);
    EXPECT_EQ(
        kept_.auditor.integer("SELECT count(*) FROM workloads_with_status WHERE name = ? AND state = 'Pending'", name),
        1)
        << name << " waited for a wake that never came";
  }

  void check_that_whatever_fits_is_admitted() {
    kept_.machines.endless = restarted_.machines.endless = false;
    EXPECT_TRUE(comes_to_rest("SELECT count(*) FROM events UNION ALL SELECT count(*) FROM pods"));
    EXPECT_EQ(kept_.rows("SELECT workload FROM reservations WHERE held_until IS NULL"), "") << "quota has leaked";
    auto waiting = waiting_by_reason();
    for (const char* reason : {"PendingEvaluation", "GivingWay", "RoomIsReserved", "WaitingToPreempt"})
      EXPECT_THAT(waiting[reason], ::testing::IsEmpty()) << "these fit, but wait";
    check_that_no_tie_outlasts_its_cause(kept_);
  }

  Chance chance_;
  RandomSite site_;
  Chance other_chance_;
  bool has_interludes_ = false;
  Time now_ = parse_time("2030-01-01T00:00:00Z").value();
  World kept_;
  World restarted_;
  RuleWatcher rules_{kept_};
  int submitted_ = 0;
  Awaited awaited_;
};

TEST(Simulation, NothingLoopsLeaksOrDependsOnARestart) {
  for_each_seed(
      [](std::uint64_t seed) { seed % 2 == 1 ? Simulation(seed).run_with_interludes() : Simulation(seed).run(); });
}

TEST(Simulation, ARoundAdmitsAPromisedWorkloadAndParksAnotherBehindIt) { Simulation(415).run(); }

TEST(Simulation, OthersFillTheReservedNodesThatAWorkloadWaitsFor) { Simulation(1678).run(); }

TEST(Simulation, OnePodsEndMakesRoomBesideReservedNodes) { Simulation(436).run(); }

}  // namespace
}  // namespace berth::testing
