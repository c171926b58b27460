#pragma once

// Bounds on input, which a command checks early and the library checks again.

#include <berth/error.h>

#include <cstddef>
#include <string>

#include "base/text.h"

namespace berth {

inline constexpr int most_pods = 1'000'000;
inline constexpr std::size_t file_limit_bytes = std::size_t{256} << 20U;

[[noreturn]] inline void refuse_size(const std::string& file) {
  throw Error(Error::Code::Invalid, formatted("{} has {} MiB or more; split it", file, file_limit_bytes >> 20U));
}

}  // namespace berth
