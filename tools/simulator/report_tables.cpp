#include <cmath>

#include "tools/simulator/report.h"

namespace berth::simulator {
namespace {

using Cells = std::vector<std::string>;

Cells across(const Report& report, std::string label, const std::function<std::string(const Outcome&)>& cell) {
  Cells row{std::move(label)};
  std::ranges::transform(report.outcomes, std::back_inserter(row), cell);
  return row;
}

std::string waits_text(const Waits* waits) {
  if (!waits || waits->jobs == 0) return "";
  return formatted("{} / {} / {}", span_text(waits->mean_seconds), span_text(waits->p95_seconds),
                   span_text(waits->worst_seconds));
}

ReportTable totals(const Report& report) {
  ReportTable table{.title = "Totals",
                    .rows = {across(report, "POLICY", [](const Outcome& each) { return each.policy; })}};
  const auto count = [&](const char* label, std::int64_t Outcome::*member, bool even_if_none) {
    if (even_if_none || std::ranges::any_of(report.outcomes, [&](const Outcome& each) { return each.*member > 0; })) {
      table.rows.push_back(across(report, label, [&](const Outcome& each) { return cat(each.*member); }));
    }
  };
  const auto by_resource = [&](const char* label, ByName<double> Outcome::*member, const auto& text) {
    std::set<std::string> resources;
    for (const Outcome& each : report.outcomes) {
      for (const auto& entry : each.*member) resources.insert(entry.first);
    }
    for (const std::string& resource : resources) {
      table.rows.push_back(across(report, cat(label, resource), [&](const Outcome& each) {
        const double* figure = lookup(each.*member, resource);
        return figure ? text(*figure) : "";
      }));
    }
  };
  count("Finished", &Outcome::finished, true);
  count("Reached their time limit", &Outcome::timed_out, false);
  count("Never started", &Outcome::never_started, false);
  table.rows.push_back(
      across(report, "Last job ends after", [](const Outcome& each) { return span_text(each.span_seconds); }));
  by_resource("Utilisation of ", &Outcome::utilisation, [](double part) { return fixed(100 * part, 1) + "%"; });
  count("Evictions", &Outcome::evictions, true);
  by_resource("Work lost, in hours of ", &Outcome::hours_lost,
              [](double hours) { return fixed(hours, hours < 10 ? 3 : 0); });
  count("Given a start time", &Outcome::promises, false);
  count("Started later than that", &Outcome::promises_broken, table.rows.back().front() == "Given a start time");
  return table;
}

ReportTable waits_by_class(const Report& report) {
  ReportTable table{.title = "Waits by class (mean / p95 / worst)",
                    .rows = {across(report, "CLASS", [](const Outcome& each) { return each.policy; })}};
  for (const Waits& group : report.outcomes.front().waits_by_class) {
    table.rows.push_back(across(report, group.name, [&](const Outcome& each) {
      return waits_text(find_by(each.waits_by_class, &Waits::name, group.name));
    }));
  }
  table.rows.push_back(across(report, "all", [](const Outcome& each) { return waits_text(&each.waits); }));
  return table;
}

/// `what` is "queue" or "user".
ReportTable slowest_waits(const Report& report, std::string_view what, const char* heading,
                          std::vector<Waits> Outcome::*groups) {
  constexpr std::size_t most_rows = 12;
  ByName<double> longest;
  for (const Outcome& outcome : report.outcomes) {
    for (const Waits& each : outcome.*groups) longest[each.name] = std::max(longest[each.name], each.mean_seconds);
  }
  std::vector<std::pair<std::string, double>> slowest(longest.begin(), longest.end());
  std::ranges::stable_sort(slowest, {}, [](const auto& each) { return -each.second; });
  const std::string cut =
      slowest.size() > most_rows ? formatted(", for the {} slowest of {}", most_rows, slowest.size()) : "";

  ReportTable table{.title = formatted("Waits by {} (mean / p95 / worst){}", what, cut),
                    .rows = {across(report, heading, [](const Outcome& each) { return each.policy; })}};
  for (const auto& group : std::span(slowest).first(std::min(slowest.size(), most_rows))) {
    table.rows.push_back(across(report, group.first, [&](const Outcome& each) {
      return waits_text(find_by(each.*groups, &Waits::name, group.first));
    }));
  }
  return table;
}

}  // namespace

std::string span_text(double seconds) {
  if (seconds == 0) return "0s";
  if (seconds < 1) return fixed(seconds * 1000, 0) + "ms";
  if (seconds < 100) return fixed(seconds, 1) + "s";
  return format_roughly(Seconds(std::llround(seconds)));
}

std::vector<std::string> report_preamble(const Report& report) {
  return {
      formatted("Jobs:  {} from {}{}", report.jobs, report.source,
                report.skipped == 0 ? "" : formatted("; {} more never ran there, and are left out", report.skipped)),
      formatted("Site:  {}", report.site),
      report.clock == "wall" ? "Clock: wall, with a durable commit for each step"
                             : "Clock: virtual, on which deciding takes no time"};
}

std::vector<ReportTable> report_tables(const Report& report) {
  std::vector tables{totals(report), waits_by_class(report),
                     slowest_waits(report, "queue", "CLUSTERQUEUE", &Outcome::waits_by_queue)};
  if (!report.outcomes.front().waits_by_user.empty())
    tables.push_back(slowest_waits(report, "user", "USER", &Outcome::waits_by_user));
  return tables;
}

}  // namespace berth::simulator
