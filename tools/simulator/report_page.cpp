#include <boost/property_tree/detail/xml_parser_utils.hpp>

#include "tools/simulator/report.h"

namespace berth::simulator {
namespace {

constexpr const char* page_head = R"(<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>berth simulation</title>
<style>
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }
body { max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
h2 { font-size: 1.1rem; margin: 2rem 0 .5rem }
p { margin: 0 }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { padding: .25rem .75rem; border-bottom: 1px solid #8884; text-align: right }
:is(th, td):first-child { text-align: left; padding-left: 0 }
svg { width: 100%; font-size: 12px; fill: currentColor }
line { stroke: #8884 }
polyline { fill: none; stroke: currentColor; stroke-width: 1.5 }
.p0 { color: #2f7ed8 } .p1 { color: #e07b00 } .p2 { color: #1a9e6e } .p3 { color: #c5509b } .p4 { color: #888 }
</style>
<h1>berth simulation</h1>
)";

std::string escaped(const std::string& text) { return boost::property_tree::xml_parser::encode_char_entities(text); }

std::string colour(std::size_t policy) { return formatted("class=\"p{}\"", policy % 5); }

std::string table_html(const ReportTable& table) {
  std::string html = formatted("<h2>{}</h2>\n<table>\n", escaped(table.title));
  for (const auto& row : table.rows) {
    const char* tag = &row == table.rows.data() ? "th" : "td";
    html += "<tr>";
    for (const std::string& cell : row) html += formatted("<{}>{}</{}>", tag, escaped(cell), tag);
    html += "</tr>\n";
  }
  return html + "</table>\n";
}

using Series = std::function<std::vector<double>(const Outcome&)>;

/// A line for each policy, on one time axis.
std::string plot(const Report& report, const std::string& title, const Series& series,
                 const std::function<std::string(double)>& label) {
  constexpr double left = 50, width = 860, top = 10, height = 180;
  double span = 1e-6;
  double highest = 1;
  for (const Outcome& outcome : report.outcomes) {
    span = std::max(span, outcome.span_seconds);
    for (const double value : series(outcome)) highest = std::max(highest, value);
  }
  const auto x = [&](double part) { return fixed(left + width * part, 1); };
  const auto y = [&](double part) { return fixed(top + height * (1 - part), 1); };

  std::string html = formatted("<h2>{}</h2>\n<svg viewBox=\"0 0 940 215\" role=\"img\" aria-label=\"{}\">\n",
                               escaped(title), escaped(title));
  for (const double part : {0.0, 0.25, 0.5, 0.75, 1.0}) {
    html += formatted("<line x1=\"{}\" x2=\"{}\" y1=\"{}\" y2=\"{}\"/>", x(0), x(1), y(part), y(part));
    html += cat(R"(<text text-anchor="end" dy="4" x="44" y=")", y(part), "\">", label(highest * part), "</text>");
    html += cat(R"(<text text-anchor="middle" y="210" x=")", x(part), "\">", span_text(span * part), "</text>\n");
  }
  std::string legend;
  for (std::size_t policy = 0; policy < report.outcomes.size(); ++policy) {
    const Outcome& outcome = report.outcomes[policy];
    const std::vector<double> values = series(outcome);
    html += formatted("<polyline {} points=\"", colour(policy));
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double middle = (static_cast<double>(i) + 0.5) / static_cast<double>(values.size());
      html += formatted("{},{} ", x(middle * outcome.span_seconds / span), y(values[i] / highest));
    }
    html += "\"/>\n";
    legend += formatted("<span {}>&#9632;</span> {} &ensp;", colour(policy), escaped(outcome.policy));
  }
  return formatted("{}</svg>\n<p>{}</p>\n", html, legend);
}

}  // namespace

std::string report_page(const Report& report) {
  std::string html = page_head;
  for (const std::string& line : report_preamble(report)) html += formatted("<p>{}</p>\n", escaped(line));
  for (const ReportTable& table : report_tables(report)) html += table_html(table);
  for (const auto& entry : report.outcomes.front().utilisation) {
    const auto used = [&](const Outcome& each) {
      const auto* values = lookup(each.utilisation_over_time, entry.first);
      return values ? *values : std::vector<double>();
    };
    html += plot(report, "Utilisation of " + entry.first, used, [](double part) { return fixed(100 * part, 0) + "%"; });
  }
  return html + plot(report, "Jobs that wait for their first start", &Outcome::waiting_over_time,
                     [](double jobs) { return fixed(jobs, jobs < 10 ? 1 : 0); });
}

}  // namespace berth::simulator
