#pragma once

// For starting a program.

#include <algorithm>
#include <string>
#include <vector>

namespace berth::base {

/// The form that exec takes, with a null at the end. It points into `words`.
inline std::vector<char*> argument_vector(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

}  // namespace berth::base

namespace berth {
using namespace base;
}
