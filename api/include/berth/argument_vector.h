#pragma once

// Helpers that have nothing to do with scheduling. They stay for programs that use them; berth itself does not.

#include <algorithm>
#include <string>
#include <vector>

namespace berth {

/// The form that exec takes. It points into `words`.
std::vector<char*> argument_vector(std::vector<std::string>& words);

}  // namespace berth
