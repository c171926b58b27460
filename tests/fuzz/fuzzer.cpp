// The entry for libFuzzer. BERTH_FUZZ names the target.

#include <cstdint>
#include <cstdlib>

#include "tests/fuzz/targets.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t count) {
  static const auto target = berth::fuzz::targets().at(std::getenv("BERTH_FUZZ"));
  target({bytes, bytes + count});
  return 0;
}
