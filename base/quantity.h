#pragma once

// Amounts as people write them. They are exact, since a quota must not be passed or missed by rounding.

#include <array>
#include <compare>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/amount.h"
#include "base/lookup.h"

namespace berth {

/// An exact decimal with nine places, such as "500m", "1.5Gi" or "1e4". Magnitudes stop at 10^27, far above the
/// largest Amount.
class Quantity {
 public:
  enum class Family : std::uint8_t { Decimal, Binary, Exponent };

  /// One term of sum_of_products().
  using Product = std::array<const Quantity*, 3>;

  constexpr Quantity() = default;
  explicit constexpr Quantity(std::int64_t whole) : nanos_(WideAmount{whole} * 1'000'000'000) {}

  static std::optional<Quantity> parse(std::string_view text);
  static Quantity of(std::string_view resource, Amount amount);

  /// Exact until the end, where it is rounded away from zero.
  static Quantity sum_of_products(std::span<const Product> products);

  /// The canonical text: an integer with the largest suffix of its family that loses nothing.
  [[nodiscard]] std::string text() const;

  /// Rounded away from zero, and saturated.
  [[nodiscard]] Amount amount(std::string_view resource) const;
  [[nodiscard]] bool fits_amount(std::string_view resource) const;
  [[nodiscard]] double to_double() const;

  /// The product with the shortest decimal that reads back as `factor`, cut to nine places.
  [[nodiscard]] Quantity scaled(double factor) const;

  Quantity& operator+=(const Quantity& other);
  Quantity& operator-=(const Quantity& other);
  friend bool operator==(const Quantity& a, const Quantity& b) { return a.nanos_ == b.nanos_; }
  friend std::strong_ordering operator<=>(const Quantity& a, const Quantity& b) { return a.nanos_ <=> b.nanos_; }

 private:
  Quantity(WideAmount nanos, Family family);

  [[nodiscard]] WideAmount units(std::string_view resource) const;

  WideAmount nanos_ = 0;
  Family family_ = Family::Decimal;
};

using Resources = ByName<Quantity>;
using Amounts = ByName<Amount>;

inline constexpr std::string_view cpu_resource = "cpu";
inline constexpr std::string_view pods_resource = "pods";
inline constexpr std::string_view gpu_resource = "nvidia.com/gpu";

inline std::string format_amount(std::string_view resource, Amount amount) {
  return Quantity::of(resource, amount).text();
}

}  // namespace berth
