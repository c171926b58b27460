#pragma once

// The steps of a workload's life. Each is called inside State::edit(), and records its own event.

#include "engine/snapshot/state.h"

namespace berth::engine {

struct Eviction {
  std::string_view reason;
  std::string message;
  std::string_view cause;
  Event::Detail detail;
};

/// Gives it the reservation, under its next attempt number, and admits it if no check is outstanding.
void reserve(State& state, Workload& workload, Admission admission);
void admit(State& state, Workload& workload);

/// The first step of an eviction: it keeps its quota and its nodes. If it is leaving already, the first reason stands.
void evict(State& state, Workload& workload, Eviction eviction);

/// The second step, once its processes are gone.
void release(State& state, Workload& workload);

/// Takes a reservation that nothing runs on. This is no eviction.
void unreserve(Workload& workload, Time now);

/// `cause` is empty if the user asked for it.
void deactivate(State& state, Workload& workload, std::string_view cause = "", std::string message = "");

/// Decides how it will finish. That happens once its processes are gone; the first decision stands.
void conclude(State& state, Workload& workload, WorkloadState outcome, std::string message);
void conclude(State& state, Workload& workload, Ending ending);
void finish(State& state, Workload& workload);

struct Signal {
  int number = 0;
  Control::Target target = Control::Target::Command;
  std::optional<int> step_group;
};

/// The event is also the order to send it, which is carried out once it is committed.
void record_signal(State& state, const Workload& workload, const Signal& signal, std::string_view reason);

/// Many programs exit with 0 at a SIGTERM, long before their work is done, so the record says when that may be so.
std::string note_on_success(const Workload& workload);

}  // namespace berth::engine
