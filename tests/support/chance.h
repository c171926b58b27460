#pragma once

// Randomness that a printed seed can repeat.

#include <algorithm>
#include <initializer_list>
#include <random>

namespace berth::testing {

/// Seeded, and the same with every standard library.
class Chance {
 public:
  explicit Chance(std::uint64_t seed) : engine_(seed) {}

  int between(int least, int most) {
    return least + static_cast<int>(engine_() % static_cast<std::uint64_t>(most - least + 1));
  }
  std::size_t below(std::size_t bound) { return engine_() % bound; }
  bool one_in(int times) { return between(1, times) == 1; }

  template <class Value>
  Value one_of(std::initializer_list<Value> values) {
    return values.begin()[below(values.size())];
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace berth::testing
