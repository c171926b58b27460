#pragma once

// BERTH_SEEDS sets how many seeds run, and BERTH_FIRST_SEED where they start.

#include <gtest/gtest.h>
#include <cstdio>
#include <cstdlib>
#include <functional>

#include "base/text.h"

namespace berth::testing {

inline std::uint64_t number_from_environment(const char* name, std::uint64_t otherwise) {
  const char* given = std::getenv(name);
  return given ? std::stoull(given) : otherwise;
}

/// Stops at the first that fails.
inline void for_each_seed(const std::function<void(std::uint64_t)>& run) {
  const std::uint64_t first = number_from_environment("BERTH_FIRST_SEED", 1);
  const std::uint64_t count = number_from_environment("BERTH_SEEDS", 25);
  for (std::uint64_t seed = first; seed < first + count && !::testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(cat("to run only this seed: BERTH_FIRST_SEED=", seed, " BERTH_SEEDS=1"));
    // A crash prints no trace.
    if (std::getenv("BERTH_SEEDS")) std::fprintf(stderr, "seed %s\r", cat(seed).c_str());
    ASSERT_NO_THROW(run(seed));
  }
}

}  // namespace berth::testing
