#include "engine/model/site_rules.h"

#include <cmath>

namespace berth::engine {
namespace {

double amount_time_of_an_hour(std::string_view resource) {
  return static_cast<double>(Quantity(1).amount(resource) * Duration(std::chrono::hours(1)).count());
}

}  // namespace

AmountTime from_hours(std::string_view resource, double hours) {
  constexpr double as_good_as_endless = 1e36;
  return static_cast<AmountTime>(std::min(std::round(hours * amount_time_of_an_hour(resource)), as_good_as_endless));
}

double in_hours(std::string_view resource, AmountTime used) {
  return static_cast<double>(used) / amount_time_of_an_hour(resource);
}

Period Budget::period_at(Time now) const {
  using namespace std::chrono;
  if (!renewal) return once;
  const sys_days today = floor<days>(now);
  if (renewal == Renewal::Day) return {.from = today, .until = today + days(1)};
  if (renewal == Renewal::Week) {
    const sys_days monday = today - (weekday(today) - Monday);
    return {.from = monday, .until = monday + weeks(1)};
  }
  const months length(renewal == Renewal::Month ? 1 : renewal == Renewal::Quarter ? 3 : 12);
  const year_month_day date(today);
  const year_month first = date.year() / January + (date.month() - January) / length * length;
  return {.from = sys_days(first / 1), .until = sys_days((first + length) / 1)};
}

double ShareHistory::average_at(Time time, Duration half_life) const {
  const std::chrono::duration<double> elapsed = std::max(time - since, Duration(0));
  return share + (average - share) * std::exp2(-(elapsed / half_life));
}

}  // namespace berth::engine
