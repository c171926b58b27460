#pragma once

// What a simulation found, as figures, as tables and as a page.

#include "tools/simulator/replay.h"

namespace berth::simulator {

/// From arrival to the first start, of the jobs that did start.
struct Waits {
  std::string name;
  std::int64_t jobs = 0;
  double mean_seconds = 0;
  double p95_seconds = 0;
  double worst_seconds = 0;
};

/// The figures of one policy.
struct Outcome {
  std::string policy;
  std::int64_t finished = 0;
  std::int64_t timed_out = 0;  ///< These count as finished too.
  std::int64_t never_started = 0;
  double span_seconds = 0;     ///< Until the last job's end.
  ByName<double> utilisation;  ///< By resource, from 0 to 1, over the span.
  std::int64_t evictions = 0;
  ByName<double> hours_lost;  ///< By resource: what evicted attempts had used.
  std::int64_t promises = 0;
  std::int64_t promises_broken = 0;
  Waits waits;
  std::vector<Waits> waits_by_class;
  std::vector<Waits> waits_by_queue;
  std::vector<Waits> waits_by_user;  ///< Empty if the source names none.
  std::int64_t cycles = 0;

  /// Means over equal parts of the span.
  ByName<std::vector<double>> utilisation_over_time;
  std::vector<double> waiting_over_time;
};

struct Report {
  std::string clock;  ///< "virtual" or "wall".
  std::string source;
  std::string site;
  std::int64_t jobs = 0;
  std::int64_t skipped = 0;
  std::vector<Outcome> outcomes;
};

Outcome summarise(const Trace& trace, const Replay& replay);

Json report_document(const Report& report);

/// The report in words and figures, which the text and the page both show.
struct ReportTable {
  std::string title;
  std::vector<std::vector<std::string>> rows;  ///< The first is the heading.
};
std::vector<std::string> report_preamble(const Report& report);
std::vector<ReportTable> report_tables(const Report& report);

/// As in "250ms", "12.5s", "3m12s", "2d4h".
std::string span_text(double seconds);

/// One file, with no script and nothing to fetch.
std::string report_page(const Report& report);

}  // namespace berth::simulator
