#pragma once

// slurm.conf and the files beside it, as lines of keys and values.

#include <functional>

#include "tools/slurm/syntax/options.h"

namespace berth::slurm {

struct ConfigurationLine {
  std::string where;
  std::string kind;                                           ///< Its first key, in lower case, as "nodename".
  std::vector<std::pair<std::string, std::string>> settings;  ///< With their keys as they were written.

  /// Takes it out, so that what is left at the end was left out. `key` is in lower case. Empty if it has none.
  std::string take(std::string_view key);
};

/// Follows each Include with `read`, and gives lines what those named DEFAULT before them have. Throws Refusal.
std::vector<ConfigurationLine> read_configuration(const std::string& path,
                                                  const std::function<std::string(const std::string&)>& read);

}  // namespace berth::slurm
