#include <nlohmann/json.hpp>
#include <numeric>

#include "base/described_json.h"
#include "engine/model/timeline.h"
#include "tools/simulator/report.h"

namespace berth::simulator {
namespace {

using engine::in_seconds;
using engine::Timeline;

Waits waits_of(std::string name, std::vector<double> seconds) {
  if (seconds.empty()) return {std::move(name)};
  std::ranges::sort(seconds);
  return {.name = std::move(name),
          .jobs = std::ssize(seconds),
          .mean_seconds = std::reduce(seconds.begin(), seconds.end()) / static_cast<double>(seconds.size()),
          .p95_seconds = seconds[(seconds.size() * 95 + 99) / 100 - 1],
          .worst_seconds = seconds.back()};
}

void add_waits(const Trace& trace, const Replay& replay, Outcome& outcome) {
  std::vector<double> all;
  ByName<std::vector<double>> by_class;
  ByName<std::vector<double>> by_queue;
  ByName<std::vector<double>> by_user;
  Timeline waiting(replay.span);
  for (std::size_t i = 0; i < replay.jobs.size(); ++i) {
    const auto& start = replay.jobs[i].first_start;
    const Arrival& arrival = trace.arrivals[i];
    waiting.add(arrival.at, start.value_or(replay.span), 1);
    for (auto* group : {&all, &by_class[trace.kinds[arrival.kind].class_name], &by_queue[replay.jobs[i].cluster_queue],
                        &by_user[arrival.user]}) {
      if (start) group->push_back(in_seconds(*start - arrival.at));
    }
  }
  outcome.waits = waits_of("all", std::move(all));
  for (const JobKind& kind : trace.kinds) {
    if (auto group = by_class.extract(kind.class_name))
      outcome.waits_by_class.push_back(waits_of(group.key(), std::move(group.mapped())));
  }
  for (auto& [name, seconds] : by_queue) outcome.waits_by_queue.push_back(waits_of(name, std::move(seconds)));
  by_user.erase("");
  for (auto& [name, seconds] : by_user) outcome.waits_by_user.push_back(waits_of(name, std::move(seconds)));
  outcome.waiting_over_time = waiting.means();
}

void add_usage(const Replay& replay, Outcome& outcome) {
  ByName<Timeline> used;
  for (const Replay::Stint& stint : replay.stints) {
    outcome.evictions += stint.evicted ? 1 : 0;
    for (const auto& [resource, quantity] : stint.usage) {
      const double* capacity = lookup(replay.capacity, resource);
      if (!capacity || *capacity == 0 || resource == pods_resource) continue;
      used.try_emplace(resource, replay.span).first->second.add(stint.from, stint.to, quantity.to_double() / *capacity);
      outcome.hours_lost[resource] +=
          stint.evicted ? quantity.to_double() * in_seconds(stint.to - stint.from) / 3600 : 0;
    }
  }
  for (const auto& [resource, timeline] : used) {
    outcome.utilisation[resource] = timeline.mean();
    outcome.utilisation_over_time[resource] = timeline.means();
  }
}

}  // namespace

Outcome summarise(const Trace& trace, const Replay& replay) {
  Outcome outcome{.span_seconds = in_seconds(replay.span), .cycles = replay.cycles};
  for (const Replay::Job& job : replay.jobs) {
    outcome.finished += job.finished ? 1 : 0;
    outcome.timed_out += job.timed_out ? 1 : 0;
    outcome.never_started += job.first_start ? 0 : 1;
    outcome.promises += job.promised ? 1 : 0;
    outcome.promises_broken += job.promised && job.first_start.value_or(Duration::max()) > job.promised ? 1 : 0;
  }
  add_waits(trace, replay, outcome);
  add_usage(replay, outcome);
  return outcome;
}

BOOST_DESCRIBE_STRUCT(Waits, (), (name, jobs, mean_seconds, p95_seconds, worst_seconds))
BOOST_DESCRIBE_STRUCT(Outcome, (),
                      (policy, finished, timed_out, never_started, span_seconds, utilisation, evictions, hours_lost,
                       promises, promises_broken, waits, waits_by_class, waits_by_queue, cycles, utilisation_over_time,
                       waiting_over_time, waits_by_user))
BOOST_DESCRIBE_STRUCT(Report, (), (clock, source, site, jobs, skipped, outcomes))

Json report_document(const Report& report) { return to_tree(report); }

}  // namespace berth::simulator
