#pragma once

// The nodes that are set aside, and when: who has to keep off them, and who has to leave.

#include "engine/queue/workload_snapshot.h"

namespace berth::engine {

class Calendar {
 public:
  /// A NodeReservation with its nodes.
  struct Booking {
    std::string_view name;
    const NodeReservation* spec = nullptr;
    std::vector<bool> takes;  ///< By NodeId.
  };

  Calendar(const Objects& objects, Fleet& fleet) : fleet_(fleet) { read_bookings(objects); }

  /// Call after a NodeReservation has come, changed or gone.
  void read_bookings(const Objects& objects);

  [[nodiscard]] const std::vector<Booking>& bookings() const { return bookings_; }

  /// Call after a node has come or gone.
  void renumber_nodes(Renumbering change);

  /// Whether any is still to come, or under way.
  [[nodiscard]] bool is_in_force(Time now) const { return now < last_end_; }

  /// Grows whenever time alone closes or opens nodes for those that hold quota.
  [[nodiscard]] std::size_t phase(Time now) const;

  /// For an attempt that would begin then; null if it may use all.
  [[nodiscard]] const ClosedNodes* closed_to_start(const WorkloadSnapshot& waiter, Time start) const;

  /// For more pods of an attempt that is under way.
  [[nodiscard]] const ClosedNodes* closed_to_holder(const WorkloadSnapshot& holder, Time now) const;

  /// Those that keep an attempt off their nodes if it begins then.
  [[nodiscard]] std::vector<const Booking*> in_the_way(const WorkloadSnapshot& waiter, Time start) const;

  /// The first moment after `start` at which other nodes are closed to a new attempt.
  [[nodiscard]] std::optional<Time> next_change(const WorkloadSnapshot& waiter, Time start) const;

  /// False if its assignment shows that none of its pods can be on the nodes of a reservation.
  [[nodiscard]] bool may_concern(const Admission& admission) const;

  struct Stop {
    Time at;
    const Booking* booking = nullptr;
    bool is_own = false;  ///< The reservation that it runs in ends. Otherwise it has to be gone when that begins.
  };

  /// The first time that a holder has to be stopped at, if its time limit does not come before that.
  [[nodiscard]] std::optional<Stop> stop_of(const WorkloadSnapshot& holder, Time now) const;

 private:
  /// By when its pods will have gone; nothing if that is not known.
  using End = std::optional<Time>;

  [[nodiscard]] const Booking* own_of(const WorkloadSnapshot& workload) const;
  [[nodiscard]] std::vector<const Booking*> in_the_way(const WorkloadSnapshot& workload, Time now, End end) const;
  [[nodiscard]] const ClosedNodes* closed_by(const WorkloadSnapshot& workload,
                                             std::vector<const Booking*> others) const;
  [[nodiscard]] bool is_on(const Workload& holder, const Booking& booking) const;
  [[nodiscard]] bool has_host_in(const PodSetAssignment& pod_set, const Booking& booking) const;

  Fleet& fleet_;
  std::vector<Booking> bookings_;
  Time last_end_;

  /// By the reservation that is named, and the others.
  mutable std::map<std::pair<const Booking*, std::vector<const Booking*>>, ClosedNodes> closures_;
};

/// In words, if the NodeReservation that a workload names does not take it, whatever the time.
std::optional<std::string> why_not_let_in(const Workload& workload, const Objects& objects);

}  // namespace berth::engine
