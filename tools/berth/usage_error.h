#pragma once

// Sets a fault in the flags apart from a refusal by the site.

#include <stdexcept>
#include <string>

namespace berth::tools {

/// The flags were wrong. It exits with 2.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// For flags that come from a file: a UsageError of `work` is given the place, as in "job.sh:3".
void naming_place(const std::string& where, const auto& work) {
  try {
    work();
  } catch (const UsageError& error) {
    throw UsageError(where + ": " + error.what());
  }
}

}  // namespace berth::tools
