#pragma once

// Lets a round try things on the one snapshot, without a copy.

#include <vector>

#include "engine/queue/queue_snapshot.h"

namespace berth::engine {

/// Changes to a snapshot's usage that are taken back when this goes out of scope. They may nest.
class WhatIf {
 public:
  explicit WhatIf(Fleet& fleet) : fleet_(fleet) {}
  WhatIf(const WhatIf&) = delete;
  WhatIf& operator=(const WhatIf&) = delete;
  ~WhatIf() { undo(); }

  void use(QuotaNode& queue, const Usage& usage, int sign) {
    for (const auto& [pair, amount] : usage) {
      queue.use(pair, amount * sign);
      quota_log_.push_back({.queue = &queue, .pair = pair, .amount = amount * sign, .passed_up = true});
    }
  }

  /// Changes the queue's own figure, and not those of its cohorts.
  void use_locally(QuotaNode& queue, PairId pair, Amount amount) {
    queue.cells[pair].used += amount;
    quota_log_.push_back({.queue = &queue, .pair = pair, .amount = amount, .passed_up = false});
  }

  void assign(const NodeUsage& usage, int sign) {
    fleet_.assign(usage, sign);
    for (const auto& [key, amount] : usage) node_log_.push_back({.key = key, .amount = amount * sign});
  }

  void take_out(const WorkloadSnapshot& holder) {
    if (holder.holds_in) use(*holder.holds_in, holder.charge, -1);
    assign(holder.node_usage, -1);
  }

  void put_back(const WorkloadSnapshot& holder) {
    if (holder.holds_in) use(*holder.holds_in, holder.charge, 1);
    assign(holder.node_usage, 1);
  }

  void undo() {
    for (; !quota_log_.empty(); quota_log_.pop_back()) {
      const auto& [queue, pair, amount, passed_up] = quota_log_.back();
      if (passed_up) {
        queue->use(pair, -amount);
      } else {
        queue->cells[pair].used -= amount;
      }
    }
    for (const auto& [key, amount] : node_log_) fleet_.assign(key, -amount);
    node_log_.clear();
  }

 private:
  struct QuotaChange {
    QuotaNode* queue;
    PairId pair;
    Amount amount;
    bool passed_up;
  };

  Fleet& fleet_;
  std::vector<QuotaChange> quota_log_;
  std::vector<NodeUsage::Item> node_log_;
};

}  // namespace berth::engine
