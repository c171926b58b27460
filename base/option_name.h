#pragma once

// The name under which an option of a workload is shown and audited.

#include "base/digest.h"
#include "base/text.h"

namespace berth {

/// "WORKLOAD-option-NAME". If that is too long for a name, the workload's part is cut and followed by a hash of the
/// uncut name, so that it stays unique and repeatable.
inline std::string option_full_name(std::string_view workload, std::string_view option) {
  constexpr std::size_t longest = 253;
  std::string whole = formatted("{}-option-{}", workload, option);
  if (whole.size() <= longest) return whole;
  const std::string ending =
      formatted("-{}-option-{}", Digest().bytes(whole).value() % 10'000'000'000U, option.substr(0, 200));
  return cat(workload.substr(0, longest - ending.size()), ending);
}

}  // namespace berth
