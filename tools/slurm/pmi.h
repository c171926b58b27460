#pragma once

// The process manager's side of PMI-1, through which MPICH's ranks learn each other's addresses: a store and a barrier.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/lookup.h"

namespace berth::slurm {

class PmiServer {
 public:
  using Send = std::function<void(int rank, const std::string& line)>;

  /// `node_of_rank` has the number of each task's node.
  PmiServer(std::string name, const std::vector<int>& node_of_rank, Send send);

  /// Takes what a task has written, which need not be whole lines.
  void take(int rank, std::string_view bytes);

  /// Set once a task has asked for the end of all; with the status that it gave.
  [[nodiscard]] std::optional<int> abort_status() const { return abort_status_; }

 private:
  /// Empty if there is no answer yet.
  std::string answer_to(ByName<std::string> request);

  std::string name_;
  Send send_;
  std::vector<std::string> unread_;  ///< By rank.
  ByName<std::string> store_;
  std::size_t at_barrier_ = 0;
  std::optional<int> abort_status_;
};

}  // namespace berth::slurm
