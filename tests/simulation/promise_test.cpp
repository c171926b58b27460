// Random jobs arrive at random sites, on a clock that stops at every deadline. A promise that binds the site may move
// only for one of the causes that the manual lists.

#include "tests/simulation/random_rules.h"
#include "tests/simulation/random_site.h"
#include "tests/simulation/rule_invariants.h"
#include "tests/simulation/seeds.h"

namespace berth::testing {
namespace {

class PromiseRun {
 public:
  explicit PromiseRun(std::uint64_t seed) : chance_(seed), hosts_(chance_.one_in(2) ? 0 : chance_.between(3, 6)) {}

  void run() {
    database().set_clock(format_time(now_));
    database().apply({{{"site", any_site()}}});
    for (int arrivals = 0; !::testing::Test::HasFailure();) {
      if (arrivals < most_arrivals && next_arrival_ <= now_) arrive(arrivals++);
      std::optional<Time> next = step();
      if (arrivals < most_arrivals) keep_earliest(next, next_arrival_);
      if (!next || *next > start_ + 12h) break;
      database().set_clock(format_time(now_ = *next));
    }
    EXPECT_TRUE(promises_.empty() || ::testing::Test::HasFailure()) << "a promise is still open";
  }

 private:
  static constexpr int most_arrivals = 25;

  struct Job {
    int number = 0;
    int queue = 0;
    int priority = 0;
    int cores = 0;

    [[nodiscard]] bool goes_before(const Job& other) const {
      return std::pair(-priority, number) < std::pair(-other.priority, other.number);
    }
  };

  Database& database() { return *world_.database; }

  std::string any_site() {
    std::string site = hosts_ > 0 ? rack_flavor() : object("ResourceFlavor", "racks");
    for (int i = 0; i < hosts_; ++i) site += RandomSite::host(i, "");
    site += object("Cohort", "root", cpu_quotas(cat("racks=", chance_.between(4, 12))));
    for (int i = 0; i < 3; ++i) {
      const bool binds = i == 0 || chance_.one_in(3);
      binds_site_.push_back(binds);
      nominal_.push_back(chance_.one_of({0, 0, 3}));
      const std::string strategy =
          binds ? "Backfill, promiseScope: Site" : chance_.one_of({"BestEffortFIFO", "StrictFIFO", "Backfill"});
      site += queue(
          cat("q", i), cat("racks=", nominal_.back()),
          cat("cohortName: root, queueingStrategy: ", strategy, chance_.one_in(2) ? any_user_rules(chance_) : ""));
    }
    return site + (chance_.one_in(2) ? any_rule(chance_, hosts_) : "");
  }

  void arrive(int number) {
    const std::string name = cat("w", number);
    Job& job = jobs_[name] = {.number = number, .queue = chance_.between(0, 2), .priority = chance_.one_in(10) ? 1 : 0};
    job.cores = chance_.between(1, binds_site_[static_cast<std::size_t>(job.queue)] ? 8 : 3);
    const std::string request = hosts_ > 0 && job.cores < 4 ? chance_.one_of({"", "required: rack"}) : "";
    const std::string more =
        cat("priority: ", job.priority, ", maximumExecutionTimeSeconds: ", chance_.one_of({40, 100, 400}));
    const std::string manifest =
        by(chance_.one_of({"ann", "bob"}), gang(name, cat("q", job.queue), job.cores, request, more));
    database().apply({.files = {{"job", manifest}}, .keep_status = true});
    next_arrival_ = now_ + Seconds(chance_.between(1, 30));
  }

  /// Plays the launcher until nothing more happens. Returns when something next will.
  std::optional<Time> step() {
    CycleReport report;
    started_.clear();
    for (bool acted = true; acted;) {
      report = database().cycle({});
      rules_.check(now_);
      acted = !report.settled;
      for (const WorkloadRecord& each : database().workloads({.active = true})) acted = launch(each) || acted;
    }
    rules_.check_calendar();
    rules_.check_that_none_is_passed_over_in_vain();
    check_promises();

    std::optional<Time> next;
    if (report.next_cycle_ms)
      next = now_ + std::chrono::ceil<Seconds>(std::chrono::duration<double, std::milli>(*report.next_cycle_ms));
    for (const auto& [name, end] : ends_) keep_earliest(next, end);
    return next;
  }

  bool launch(const WorkloadRecord& workload) {
    const std::string& name = workload.name.name;
    if (workload.state == "Admitted") {
      database().report({workload.name, Report::Event::Started});
      ends_[name] = now_ + Seconds(chance_.between(10, 300));
      started_.push_back(name);
      return true;
    }
    if (workload.state == "Evicting" && stopping_.insert(name).second)
      ends_[name] = std::min(ends_[name], now_ + Seconds(chance_.one_of({0, 10, 29})));
    if (!ends_.contains(name) || ends_[name] > now_) return false;
    database().report({workload.name, stopping_.erase(name) > 0 ? Report::Event::Stopped : Report::Event::Succeeded});
    ends_.erase(name);
    return true;
  }

  void check_promises() {
    ByName<Explanation> waiting;
    for (const WorkloadRecord& each : database().workloads({.states = {"Pending"}})) {
      if (binds_site_[static_cast<std::size_t>(jobs_[each.name.name].queue)])
        waiting[each.name.name] = database().why(each.name);
    }
    ByName<Time> promises;
    for (const auto& [name, why] : waiting) {
      if (why.reserved && !why.earliest_start.empty()) promises[name] = parse_time(why.earliest_start).value();
    }
    for (const auto& [name, time] : promises_) {
      const bool holds = !waiting.contains(name) ||
                         (promises.contains(name) && promises[name] <= time && now_ < time) ||
                         (waiting[name].reserved && waiting[name].earliest_start.empty() && now_ < time);
      EXPECT_TRUE(holds || has_cause_to_move(name, waiting, promises))
          << name << " was promised " << format_time(time) << ", and at " << format_time(now_) << " is told "
          << waiting[name].reason << " " << waiting[name].earliest_start;
    }
    promises_ = std::move(promises);
  }

  bool has_cause_to_move(const std::string& name, ByName<Explanation>& waiting, const ByName<Time>& promises) {
    if (contains(std::array{"UserLimit", "BudgetSpent", "NodesReserved"}, waiting[name].reason)) return true;
    const Job& own = jobs_[name];
    const auto is_ahead = [&](const std::string& other) {
      const Job& job = jobs_[other];
      return job.priority > own.priority || (binds_site_[static_cast<std::size_t>(job.queue)] && job.goes_before(own));
    };
    const auto has_own_quota = [&](const std::string& other) {
      const Job& job = jobs_[other];
      return job.queue != own.queue && job.cores <= nominal_[static_cast<std::size_t>(job.queue)];
    };
    const auto has_moved_ahead = [&](const auto& promise) {
      const Time* before = lookup(promises_, promise.first);
      return is_ahead(promise.first) && (!before || *before != promise.second || hosts_ > 0);
    };
    return std::ranges::any_of(started_, is_ahead) || std::ranges::any_of(started_, has_own_quota) ||
           std::ranges::any_of(promises, has_moved_ahead);
  }

  Chance chance_;
  int hosts_;
  World world_;
  RuleWatcher rules_{world_};
  Time start_ = parse_time("2030-01-01T00:00:00Z").value();
  Time now_ = start_;
  Time next_arrival_ = start_;
  std::vector<bool> binds_site_;  ///< By queue, as the next.
  std::vector<int> nominal_;
  ByName<Job> jobs_;
  ByName<Time> ends_;
  std::set<std::string> stopping_;
  std::vector<std::string> started_;  ///< In this step.
  ByName<Time> promises_;
};

TEST(Simulation, APromiseMovesOnlyForAListedCause) {
  for_each_seed([](std::uint64_t seed) { PromiseRun(seed).run(); });
}

}  // namespace
}  // namespace berth::testing
