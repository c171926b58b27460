#pragma once

// What users and launchers can do to an unfinished workload. Each takes effect at once, as far as it can without a
// round. A refusal is thrown as berth::Error before anything changes.

#include <berth/executor.h>

#include "engine/snapshot/state.h"

namespace berth::engine {

/// Throws a conflict: "workload NAME", and then `why`.
[[noreturn]] void refuse(const Workload& workload, std::string_view why);

/// Refuses so many more workloads of that one's user and queue, if they would be more than the queue allows.
void check_room_to_submit(State& state, const Workload& like, std::int64_t count);

const Workload& submit(State& state, Workload workload);

/// Adds a workload with the status that it has. One from elsewhere, not from berth's own export, counts as started
/// if it is admitted.
const Workload& restore(State& state, Workload workload, bool from_elsewhere);

/// Gives an existing workload the spec and the status of an imported one.
void overwrite(State& state, const Workload& workload, Workload imported);

/// Refuses to change what is frozen while it holds quota; the caller has compared the pod sets.
void update(State& state, const Workload& workload, WorkloadSpec spec);

/// Checks only that its queue takes one more of its user's. `limit_waived` is as in AdminStatus.
void change_spec(State& state, const Workload& workload, WorkloadSpec spec,
                 std::optional<bool> limit_waived = std::nullopt);

void cancel(State& state, const Workload& workload, const std::string& message = "");

/// A hold of berth's own, for a cause that the engine cannot see.
void hold_because(State& state, const Workload& workload, std::string_view cause, const std::string& message);

/// Takes the grace period from those of its pods that are stopping and that `is_meant`. Returns false if an outside
/// launcher runs it, whose processes berth cannot kill.
bool force_stop(State& state, const Workload& workload, const std::function<bool(const Pod&)>& is_meant);

/// Cancels it; it is gone once it has finished.
void remove(State& state, const Workload& workload);

/// From a launcher that runs whole workloads.
void report(State& state, const Workload& workload, Report::Event report, std::optional<int> exit_code);

/// For a dry run: as if every pod that has been told to stop had done so.
void assume_stopped(State& state);

struct Answer {
  std::string check;
  std::string option;  ///< May be empty unless several options await the check.
  Verdict verdict = Verdict::Ready;
  std::string message;
  std::optional<Seconds> requeue_after;
};

void answer_check(State& state, const Workload& workload, const Answer& answer);

}  // namespace berth::engine
