#include <gtest/gtest.h>

#include <filesystem>

#include "base/descriptor.h"
#include "tests/fuzz/targets.h"

namespace berth::fuzz {
namespace {

TEST(FuzzCases, EachSeedAndEachFindPasses) {
  for (const auto& [name, target] : targets()) {
    for (const auto& entry : std::filesystem::directory_iterator(FUZZ_CASES "/" + name)) {
      EXPECT_NO_THROW(target(read_file(entry.path()))) << entry.path();
    }
  }
}

}  // namespace
}  // namespace berth::fuzz
