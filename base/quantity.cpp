#include "base/quantity.h"

#include <boost/multiprecision/cpp_int.hpp>
#include <charconv>

#include "base/text.h"

namespace berth {
namespace {

using Integer = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>, boost::multiprecision::et_off>;
using Family = Quantity::Family;

constexpr int places = 9;
constexpr WideAmount giga = 1'000'000'000;
constexpr WideAmount largest = giga * giga * giga * giga;
constexpr std::size_t longest_text = 256;
constexpr std::array<std::string_view, 10> decimal_suffixes{"n", "u", "m", "", "k", "M", "G", "T", "P", "E"};
constexpr std::array<std::string_view, 7> binary_suffixes{"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"};

struct Suffix {
  Family family = Family::Decimal;
  int tens = 0;
  unsigned twos = 0;
};

std::optional<Suffix> parse_suffix(std::string_view text) {
  if (const auto* found = std::ranges::find(decimal_suffixes, text); found != decimal_suffixes.end()) {
    return Suffix{.tens = static_cast<int>(found - decimal_suffixes.begin()) * 3 - places};
  }
  if (const auto* found = std::ranges::find(binary_suffixes, text); found != binary_suffixes.end()) {
    return Suffix{.family = Family::Binary, .twos = static_cast<unsigned>(found - binary_suffixes.begin()) * 10};
  }
  if (text[0] != 'e' && text[0] != 'E') return std::nullopt;
  const bool plus_sign = text.substr(1).starts_with('+') && !text.substr(2).starts_with('-');
  const auto exponent = parse_integer(text.substr(plus_sign ? 2 : 1));
  if (!exponent) return std::nullopt;
  // Any text short enough to be read is all cut off or all saturated by then.
  constexpr std::int64_t decisive = 2 * longest_text;
  return Suffix{.family = Family::Exponent, .tens = static_cast<int>(std::clamp(*exponent, -decisive, decisive))};
}

/// A number without its suffix: `digits` times ten to the power `tens`.
struct Decimal {
  Integer digits;
  int tens = 0;
};

std::optional<Decimal> take_decimal(std::string_view& text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  Decimal number;
  bool any_digit = false;
  for (bool after_point = false; !text.empty(); text.remove_prefix(1)) {
    if (text[0] == '.' && !after_point) {
      after_point = true;
      continue;
    }
    if (text[0] < '0' || text[0] > '9') break;
    number.digits = number.digits * 10 + (text[0] - '0');
    number.tens -= after_point ? 1 : 0;
    any_digit = true;
  }
  if (negative) number.digits = -number.digits;
  return any_digit ? std::optional(number) : std::nullopt;
}

enum class Rounding { AwayFromZero, TowardsZero };

WideAmount shifted(Integer value, int tens, Rounding rounding) {
  const Integer power = boost::multiprecision::pow(Integer(10), static_cast<unsigned>(std::abs(tens)));
  if (tens >= 0) {
    value *= power;
  } else {
    if (rounding == Rounding::AwayFromZero) value += value.sign() * (power - 1);
    value /= power;
  }
  return std::clamp(value, Integer(-largest), Integer(largest)).convert_to<WideAmount>();
}

std::string digits_of(WideAmount value) {
  return value == saturate(value) ? std::to_string(static_cast<Amount>(value)) : Integer(value).str();
}

constexpr WideAmount nanos_per_unit(std::string_view resource) { return resource == cpu_resource ? giga / 1000 : giga; }

}  // namespace

Quantity::Quantity(WideAmount nanos, Family family) : nanos_(std::clamp(nanos, -largest, largest)), family_(family) {}

std::optional<Quantity> Quantity::parse(std::string_view text) {
  if (text.size() > longest_text) return std::nullopt;
  const auto number = take_decimal(text);
  const auto suffix = parse_suffix(text);
  if (!number || !suffix) return std::nullopt;
  WideAmount nanos = shifted(number->digits * (Integer(1) << suffix->twos), number->tens + suffix->tens + places,
                             Rounding::AwayFromZero);
  if (suffix->family == Family::Binary) nanos = std::clamp(nanos, -unlimited * giga, unlimited * giga);
  return Quantity(nanos, suffix->family);
}

Quantity Quantity::of(std::string_view resource, Amount amount) {
  const bool bytes = resource == "memory" || resource == "ephemeral-storage" || resource.starts_with("hugepages-");
  return {amount * nanos_per_unit(resource), bytes && amount % 1024 == 0 ? Family::Binary : Family::Decimal};
}

Quantity Quantity::sum_of_products(std::span<const Product> products) {
  Integer sum;
  for (const auto& [a, b, c] : products) sum += Integer(a->nanos_) * b->nanos_ * c->nanos_;
  return {shifted(sum, -2 * places, Rounding::AwayFromZero), Family::Decimal};
}

std::string Quantity::text() const {
  if (nanos_ == 0) return "0";
  std::size_t step = 0;
  if (family_ == Family::Binary && nanos_ % giga == 0 && (nanos_ >= 1024 * giga || nanos_ <= -1024 * giga)) {
    WideAmount value = nanos_ / giga;
    for (; value % 1024 == 0 && step + 1 < binary_suffixes.size(); ++step) value /= 1024;
    return cat(digits_of(value), binary_suffixes.at(step));
  }
  const bool exponent = family_ == Family::Exponent;
  WideAmount value = nanos_;
  for (; value % 1000 == 0 && (exponent || step + 1 < decimal_suffixes.size()); ++step) value /= 1000;
  if (!exponent) return cat(digits_of(value), decimal_suffixes.at(step));
  const int tens = static_cast<int>(step) * 3 - places;
  return tens == 0 ? digits_of(value) : formatted("{}e{}", digits_of(value), tens);
}

WideAmount Quantity::units(std::string_view resource) const {
  const WideAmount unit = nanos_per_unit(resource);
  return (nanos_ + (nanos_ < 0 ? 1 - unit : unit - 1)) / unit;
}

Amount Quantity::amount(std::string_view resource) const { return saturate(units(resource)); }

bool Quantity::fits_amount(std::string_view resource) const { return units(resource) == amount(resource); }

double Quantity::to_double() const {
  const std::string exact = formatted("{}e-{}", digits_of(nanos_), places);
  double nearest = 0;
  std::from_chars(exact.data(), exact.data() + exact.size(), nearest);
  return nearest;
}

Quantity Quantity::scaled(double factor) const {
  std::array<char, 32> buffer{};
  const char* end = std::to_chars(buffer.begin(), buffer.end(), factor, std::chars_format::scientific).ptr;
  std::string_view text(buffer.data(), end);
  const Decimal number = take_decimal(text).value();
  const int tens = number.tens + parse_suffix(text).value().tens;
  return {shifted(number.digits * nanos_, tens, Rounding::TowardsZero), Family::Decimal};
}

Quantity& Quantity::operator+=(const Quantity& other) {
  return *this = Quantity(nanos_ + other.nanos_, nanos_ == 0 ? other.family_ : family_);
}

Quantity& Quantity::operator-=(const Quantity& other) { return *this = Quantity(nanos_ - other.nanos_, family_); }

}  // namespace berth
