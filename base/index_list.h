#pragma once

// The indexes of an array's tasks, in the form that `--array` takes.

#include <berth/records.h>

#include <algorithm>
#include <vector>

#include "base/text.h"

namespace berth {

/// Nothing if it is no task of an array.
inline std::optional<int> array_index_of(const WorkloadRecord& task) {
  const std::string& name = task.name.name;
  const auto index =
      task.array.empty() || task.array == name ? std::nullopt : parse_integer(name.substr(name.rfind('-') + 1));
  return index ? std::optional(static_cast<int>(*index)) : std::nullopt;
}

/// As in "1-3,7".
inline std::string index_list(std::vector<int> indexes) {
  std::ranges::sort(indexes);
  std::vector<std::string> runs;
  for (auto first = indexes.begin(); first != indexes.end();) {
    const auto last =
        std::min(std::adjacent_find(first, indexes.end(), [](int a, int b) { return b != a + 1; }), indexes.end() - 1);
    runs.push_back(first == last ? cat(*first) : cat(*first, '-', *last));
    first = last + 1;
  }
  return join(runs, ",");
}

}  // namespace berth
