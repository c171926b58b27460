#pragma once

// How one of Slurm's commands says no. Scripts match on Slurm's own phrases and statuses, so those are kept.

#include <stdexcept>
#include <string>

namespace berth::slurm {

class Refusal : public std::runtime_error {
 public:
  explicit Refusal(const std::string& message, int status = 1) : std::runtime_error(message), status_(status) {}
  [[nodiscard]] int status() const { return status_; }

 private:
  int status_;
};

/// For most options that cannot be read.
inline constexpr int unreadable_status = 255;

}  // namespace berth::slurm
