#pragma once

// Whole amounts of a resource. Sums saturate, so that no input can overflow one.

#include <algorithm>
#include <cstdint>
#include <limits>

namespace berth {

/// Thousandths for cpu, whole units for every other resource.
using Amount = std::int64_t;

/// For running totals: they must come back exactly when a term is taken out again, which a saturated sum would not.
__extension__ using WideAmount = __int128;

inline constexpr Amount unlimited = std::numeric_limits<Amount>::max();

constexpr Amount saturate(WideAmount value) {
  return static_cast<Amount>(std::clamp<WideAmount>(value, -unlimited, unlimited));
}

constexpr Amount plus(Amount a, Amount b) {
  return a == unlimited || b == unlimited ? unlimited : saturate(WideAmount{a} + b);
}

constexpr Amount minus(Amount a, Amount b) {
  if (a == unlimited) return b == unlimited ? 0 : unlimited;
  return saturate(WideAmount{a} - b);
}

constexpr Amount times(Amount a, std::int64_t count) { return saturate(WideAmount{a} * count); }

}  // namespace berth
