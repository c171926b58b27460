#pragma once

// What has to be brought into a pod after it has started: its secrets, and signals. They go one at a time, in order.

#include <deque>

#include "executors/nomad/exec.h"

namespace berth::nomad {

/// Nomad takes 100 connections from one address, and steps need most of them.
struct DeliverySlots {
  int free = 8;
};

class Deliveries {
 public:
  struct Parcel {
    std::string command;  ///< One of pod_commands.h.
    std::string input;
    bool is_secrets = false;
  };

  Deliveries(const Api& api, DeliverySlots& slots, bool as_root) : api_(api), slots_(slots), as_root_(as_root) {}
  Deliveries(const Deliveries&) = delete;
  Deliveries& operator=(const Deliveries&) = delete;
  ~Deliveries() { end_exec(); }

  void add(Parcel parcel) { waiting_.push_back(std::move(parcel)); }
  [[nodiscard]] bool empty() const { return waiting_.empty(); }

  /// For a pod that runs. What fails is tried again. Returns the parcel that Nomad has refused, if there is one.
  std::optional<Parcel> advance(const std::string& allocation_id, const std::string& user);

 private:
  void end_exec();

  const Api& api_;
  DeliverySlots& slots_;
  bool as_root_;
  std::deque<Parcel> waiting_;
  std::optional<Exec> exec_;                   ///< Of the first.
  std::chrono::steady_clock::time_point due_;  ///< Of its end, or else of the next try.
};

}  // namespace berth::nomad
