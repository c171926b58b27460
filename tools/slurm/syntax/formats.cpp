#include "tools/slurm/syntax/formats.h"

#include <cstdlib>
#include <ctime>

#include "base/text.h"

namespace berth::slurm {
namespace {

/// Takes an optional dot and digits from the start of the text.
void take_width(std::string_view& text, Column& column) {
  constexpr std::int64_t widest = 10'000;
  column.pads_left = text.starts_with('.');
  text.remove_prefix(column.pads_left ? 1 : 0);
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  const std::int64_t width = digits.empty() ? 0 : parse_integer(digits).value_or(widest + 1);
  if (width > widest)
    throw Refusal(formatted("Invalid format specification: the width {} is above {}", digits, widest));
  column.width = static_cast<std::size_t>(width);
  text.remove_prefix(digits.size());
}

}  // namespace

Columns letter_format(std::string_view text) {
  Columns columns(1);
  while (!text.empty()) {
    const char first = text[0];
    const bool is_plain = first != '%' || text.starts_with("%%");
    text.remove_prefix(text.starts_with("%%") ? 2 : 1);
    if (is_plain) columns.back().before += first;
    if (is_plain) continue;
    // Slurm takes a minus or a # here, and pads on the right.
    if (text.starts_with('-') || text.starts_with('#')) text.remove_prefix(1);
    take_width(text, columns.back());
    if (text.empty()) throw Refusal("Invalid format specification: it ends in the middle of a field");
    columns.back().field = text.starts_with("all") ? "all" : text.substr(0, 1);
    text.remove_prefix(columns.back().field.size());
    columns.emplace_back();
  }
  return columns;
}

Columns name_format(std::string_view text) {
  Columns columns(1);
  for (const std::string& item : split(text, ',')) {
    const auto colon = item.find(':');
    if (item.empty()) continue;
    if (colon == 0) throw Refusal(formatted("Invalid format specification: {} names no field", item));
    columns.back().field = lowercase(trim(item.substr(0, colon)));
    columns.back().width = 20;
    std::string_view rest = colon == std::string::npos ? std::string_view() : std::string_view(item).substr(colon + 1);
    if (colon != std::string::npos) take_width(rest, columns.back());
    columns.push_back({.before = std::string(rest)});
  }
  return columns;
}

Columns accounting_format(std::string_view text) {
  Columns columns;
  for (const std::string& item : split(join(split(text, ' '), ","), ',')) {
    if (item.empty()) continue;
    const auto percent = item.find('%');
    Column& column = columns.emplace_back(Column{.field = lowercase(item.substr(0, percent))});
    std::string_view rest =
        percent == std::string::npos ? std::string_view() : std::string_view(item).substr(percent + 1);
    const bool pads_right = rest.starts_with('-');
    rest.remove_prefix(pads_right ? 1 : 0);
    take_width(rest, column);
    column.pads_left = !pads_right;
    if (!rest.empty() || column.field.empty()) throw Refusal(formatted("Invalid field requested: \"{}\"", item));
  }
  return columns;
}

std::string fitted(std::string_view text, const Column& column) {
  if (column.width == 0) return std::string(text);
  const std::string cut = shortened(text, column.width);
  const std::string padding(column.width - cut.size(), ' ');
  return column.pads_left ? padding + cut : cut + padding;
}

std::string brief_span(std::int64_t seconds) {
  if (seconds >= 86400) return full_span(seconds);
  return seconds >= 3600 ? formatted("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
                         : formatted("{}:{:02}", seconds / 60, seconds % 60);
}

std::string full_span(std::int64_t seconds) {
  return formatted("{}{:02}:{:02}:{:02}", seconds >= 86400 ? cat(seconds / 86400, '-') : "", seconds / 3600 % 24,
                   seconds / 60 % 60, seconds % 60);
}

std::string local_time(Time time) {
  const std::time_t seconds = std::chrono::floor<Seconds>(time).time_since_epoch().count();
  const char* chosen = std::getenv("SLURM_TIME_FORMAT");
  std::tm parts{};
  std::array<char, 256> text{};
  return {text.data(), std::strftime(text.data(), text.size(),
                                     chosen && contains(std::string_view(chosen), '%') ? chosen : "%Y-%m-%dT%H:%M:%S",
                                     localtime_r(&seconds, &parts))};
}

std::string size_text(std::int64_t bytes) {
  std::int64_t amount = mebibytes(bytes);
  std::string_view units = "MGTP";
  for (; amount > 0 && amount % 1024 == 0 && units.size() > 1; units.remove_prefix(1)) amount /= 1024;
  return amount == 0 ? "0" : cat(amount, units[0]);
}

}  // namespace berth::slurm
