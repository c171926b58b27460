#include "base/time.h"

#include <array>
#include <cstdint>

#include "base/amount.h"
#include "base/text.h"

namespace berth {
namespace {

namespace chrono = std::chrono;

constexpr std::string_view digits = "0123456789";
constexpr std::size_t whole_seconds_length = 19;

std::string_view take_digits(std::string_view& text) {
  const auto taken = text.substr(0, text.find_first_not_of(digits));
  text.remove_prefix(taken.size());
  return taken;
}

bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

/// A `0` in the pattern stands for any digit, and its letters for either case.
bool matches(std::string_view text, std::string_view pattern) {
  return std::ranges::equal(text, pattern, [](char have, char want) {
    return want == '0' ? have >= '0' && have <= '9' : have == want || (want >= 'A' && have == want + ('a' - 'A'));
  });
}

std::int64_t number(std::string_view text) {
  std::int64_t value = 0;
  for (const char digit : text) value = value * 10 + (digit - '0');
  return value;
}

int part(std::string_view text, std::size_t at, std::size_t size) {
  return static_cast<int>(number({text.data() + at, size}));
}

chrono::year_month_day date_in(std::string_view text) {
  return chrono::year(part(text, 0, 4)) / part(text, 5, 2) / part(text, 8, 2);
}

Seconds time_of_day_in(std::string_view text) {
  return Seconds(part(text, 11, 2) * 3600 + part(text, 14, 2) * 60 + part(text, 17, 2));
}

/// `unit` times the decimal fraction that has these digits.
std::int64_t fraction_of(std::int64_t unit, std::string_view decimals) {
  decimals = decimals.substr(0, 18);
  WideAmount value = WideAmount{unit} * number(decimals);
  for (std::size_t i = 0; i < decimals.size(); ++i) value /= 10;
  return static_cast<std::int64_t>(value);
}

std::optional<chrono::minutes> parse_offset(std::string_view text) {
  if (matches(text, "Z")) return chrono::minutes(0);
  if (!matches(text, "+00:00") && !matches(text, "-00:00")) return std::nullopt;
  const auto hours = number(text.substr(1, 2));
  const auto minutes = number(text.substr(4, 2));
  if (hours > 23 || minutes > 59) return std::nullopt;
  return chrono::minutes((text[0] == '-' ? -1 : 1) * (hours * 60 + minutes));
}

std::optional<std::int64_t> take_unit_ns(std::string_view& text) {
  constexpr std::int64_t second = 1'000'000'000;
  constexpr std::array<std::pair<std::string_view, std::int64_t>, 6> units{
      {{"ns", 1}, {"us", 1'000}, {"ms", 1'000'000}, {"s", second}, {"m", 60 * second}, {"h", 3600 * second}}};
  for (const auto& [name, nanoseconds] : units) {
    if (take(text, name)) return nanoseconds;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Time> parse_time(std::string_view text) {
  const auto whole = text.substr(0, whole_seconds_length);
  if (!matches(whole, "0000-00-00T00:00:00") && !matches(whole, "0000-00-00 00:00:00")) return std::nullopt;
  const auto date = date_in(text);
  if (!date.ok() || part(text, 11, 2) > 23 || part(text, 14, 2) > 59 || part(text, 17, 2) > 59) return std::nullopt;
  Time time = chrono::sys_days(date) + time_of_day_in(text);

  text.remove_prefix(whole_seconds_length);
  if (take(text, ".")) {
    const auto decimals = take_digits(text);
    if (decimals.empty()) return std::nullopt;
    time += Duration(fraction_of(1'000'000, decimals));
  }
  const auto offset = parse_offset(text);
  if (!offset) return std::nullopt;
  time -= *offset;
  const bool printable =
      time >= chrono::sys_days(chrono::year(0) / 1 / 1) && time < chrono::sys_days(chrono::year(10'000) / 1 / 1);
  return printable ? std::optional(time) : std::nullopt;
}

SortableTime::SortableTime(Time time) {
  const auto day = chrono::floor<chrono::days>(time);
  const chrono::year_month_day date(day);
  const chrono::hh_mm_ss clock(time - day);
  const auto put = [this](std::size_t last, std::int64_t value) {
    for (; value > 0 && last < text_.size(); value /= 10) text_[last--] = static_cast<char>('0' + value % 10);
  };
  put(3, static_cast<int>(date.year()));
  put(6, static_cast<unsigned>(date.month()));
  put(9, static_cast<unsigned>(date.day()));
  put(12, clock.hours().count());
  put(15, clock.minutes().count());
  put(18, clock.seconds().count());
  put(25, clock.subseconds().count());
}

std::optional<Time> parse_sortable_time(std::string_view text) {
  if (text.size() != whole_seconds_length + 8) return std::nullopt;
  return chrono::sys_days(date_in(text)) + time_of_day_in(text) + Duration(part(text, 20, 6));
}

std::string format_time(Time time) {
  std::string text(SortableTime(time).text());
  if (time == chrono::floor<Seconds>(time)) text.erase(whole_seconds_length, 7);
  return text;
}

std::string format_duration(Seconds span) {
  const auto some = [](std::int64_t count, const char* unit) {
    return count == 0 ? "" : cat(std::to_string(count), unit);
  };
  const std::int64_t seconds = span.count();
  return seconds == 0 ? "0s" : cat(some(seconds / 3600, "h"), some(seconds / 60 % 60, "m"), some(seconds % 60, "s"));
}

std::string format_roughly(Seconds span) {
  const std::int64_t seconds = span.count();
  if (seconds < 60) return cat(seconds, "s");
  if (seconds < 3600) return cat(seconds / 60, "m", seconds % 60, "s");
  if (seconds < 86400) return cat(seconds / 3600, "h", seconds / 60 % 60, "m");
  return cat(seconds / 86400, "d", seconds / 3600 % 24, "h");
}

std::optional<Duration> parse_duration(std::string_view text) {
  constexpr auto longest = chrono::nanoseconds(chrono::years(200)).count();
  const bool negative = take(text, "-");
  if (!negative) take(text, "+");
  if (text == "0") return Duration(0);

  WideAmount total = 0;
  do {
    const auto whole = take_digits(text);
    const auto decimals = take(text, ".") ? take_digits(text) : "";
    const auto unit = take_unit_ns(text);
    if (!unit || whole.size() + decimals.size() == 0 || whole.size() > 18) return std::nullopt;
    total += WideAmount{number(whole)} * *unit + fraction_of(*unit, decimals);
    if (total > longest) return std::nullopt;
  } while (!text.empty());
  const auto length = chrono::ceil<Duration>(chrono::nanoseconds(static_cast<std::int64_t>(total)));
  return negative ? -length : length;
}

}  // namespace berth
