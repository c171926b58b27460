#pragma once

// The unit that is queued and admitted, whole or not at all: what was asked for, and what has become of it.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/vocabulary.h"
#include "engine/model/admission.h"
#include "engine/model/conditions.h"
#include "engine/model/definition.h"
#include "engine/model/index_set.h"
#include "engine/model/pod.h"
#include "engine/model/reasons.h"

namespace berth::engine {

/// Grows with each workload created in a database.
enum class WorkloadId : std::int64_t {};

enum class PriorityClassKind : std::uint8_t { WorkloadPriorityClass, PriorityClass };
constexpr auto names_of(PriorityClassKind) { return named("WorkloadPriorityClass", "PriorityClass"); }

struct WorkloadSpec {
  std::string queue;
  int priority = 0;
  std::string priority_class;
  PriorityClassKind priority_class_kind = PriorityClassKind::WorkloadPriorityClass;
  bool active = true;
  std::optional<Seconds> time_limit;
  std::shared_ptr<const Definition> definition;

  bool operator==(const WorkloadSpec&) const = default;
};

using Verdict = CheckAnswer::Verdict;

/// What a check adds to the pods of one pod set.
struct PodSetUpdate {
  std::string pod_set;
  Labels labels;
  Labels annotations;
  Labels node_selector;
  Tolerations tolerations;

  bool operator==(const PodSetUpdate&) const = default;
};

struct CheckState {
  std::string name;
  Verdict verdict = Verdict::Pending;
  Time since;
  std::string message;
  std::optional<Seconds> requeue_after;
  int retries = 0;
  std::vector<PodSetUpdate> updates;

  bool operator==(const CheckState&) const = default;
};

using Checks = std::vector<CheckState>;

/// The flavor at which the scan of one resource group stopped; the next scan starts after it.
struct Bookmark {
  std::size_t unit = 0;
  std::size_t group = 0;
  std::size_t flavor = 0;

  bool operator==(const Bookmark&) const = default;
};

/// They are forgotten once they are outdated and no longer recent.
struct Bookmarks {
  std::vector<Bookmark> marks;
  std::string option;     ///< The option that they belong to; the next turn starts with it.
  bool recent = false;    ///< Made in the latest round.
  bool outdated = false;  ///< The queue's holders or the tree's quotas have changed since.

  bool operator==(const Bookmarks&) const = default;
};

/// A reservation that a preemptor is waiting to see released.
struct ClaimedVictim {
  std::string uid;
  int attempt = 0;

  bool operator==(const ClaimedVictim&) const = default;
};

/// Set aside on its own account, whatever happens to its class. One that is PassedOver by a rule for its user stands
/// for all of that user's workloads of its class.
enum class Parking : std::uint8_t { None, UntilWoken, UntilSelected, PassedOver };
constexpr auto names_of(Parking) { return named("None", "UntilWoken", "UntilSelected", "PassedOver"); }

/// Who has started the present attempt, and so has to say when it is over.
enum class Runner : std::uint8_t { Nobody, Outside, Executor };
constexpr auto names_of(Runner) { return named("Nobody", "Outside", "Executor"); }

/// How the workload will finish, once its pods are gone.
struct Ending {
  std::string reason;
  std::string message;
};

/// How far the tasks of one pod set have come.
struct TaskProgress {
  IndexSet closed;  ///< Those that succeeded, and those given up.
  IndexSet given_up;
  std::map<int, int> failures;  ///< By task.
  std::map<int, int> ignored_failures;
  std::optional<int> fatal_task;        ///< It has exited in a way that fails the job.
  std::optional<Duration> began_after;  ///< Its admission, if it has a deadline and has had to wait for others.
};

/// A workload or an array that has to finish first, or a workload that has to start.
struct Dependency {
  using On = Job::After::On;
  enum class Outcome : std::uint8_t { Open, Met, Never };

  On on = On::Success;
  std::string uid;
  std::string name;
  // Each holds if it is true of the workload, or of any task of the array.
  bool failed = false;   ///< It ran, and did not succeed.
  bool skipped = false;  ///< It finished without ever running.
  Outcome outcome = Outcome::Open;
};

struct EvictionCount {
  std::string reason;
  std::string cause;
  int count = 0;
};

enum class OptionState : std::uint8_t { Scheduled, Pending, QuotaReserved, Admitted, Evicted, Deactivated };
constexpr auto names_of(OptionState) {
  return named("Scheduled", "Pending", "QuotaReserved", "Admitted", "Evicted", "Deactivated");
}

/// One of the sets of flavors that a workload pursues at once.
struct Option {
  std::string name;
  int rank = 0;
  std::vector<std::string> flavors;
  OptionState state = OptionState::Scheduled;
  std::string reason;
  Time clock_started_at;
  std::optional<Time> activates_at;
  std::optional<Time> expires_at;
  std::optional<Time> preempted_at;  ///< When it last evicted other workloads.
  bool destination = false;          ///< The running option is being stopped to make way for this one.
  Checks checks;
  AdmissionPtr admission;

  [[nodiscard]] bool removed() const { return state == OptionState::Deactivated && reason == reasons::removed; }
  bool operator==(const Option&) const = default;
};

/// A part of the spec that only an admin may change, because an admin has set it.
struct AdminSetting {
  enum class Field : std::uint8_t { Hold, Priority, Queue, TimeLimit, Definition };
  Field field = Field::Hold;
  std::string by;
  bool operator==(const AdminSetting&) const = default;
};
constexpr auto names_of(AdminSetting::Field) { return named("hold", "priority", "queue", "time limit", "pod sets"); }

/// What its earlier attempts have left.
struct AttemptHistory {
  int attempts = 0;
  std::optional<Time> first_admitted_at;
  Seconds past_execution{};
  std::vector<EvictionCount> evictions;
  int requeue_count = 0;
  std::optional<Time> requeue_at;
};

/// Its pods, and what they have done.
struct RunStatus {
  Runner runner = Runner::Nobody;
  std::vector<Pod> pods;  ///< The latest try of each pod of the present attempt, by pod set and rank.
  std::vector<std::string> unhealthy_nodes;
  std::vector<TaskProgress> progress;  ///< By pod set; empty until a pod has ended.
  int restarts = 0;
  int uncounted_restarts = 0;
  Duration restarted_after{};  ///< Its admission. No pod starts before.
  /// By pod set and node: when its pods have to leave, for a taint that they tolerate only for a while.
  std::map<std::pair<std::size_t, std::string>, Time> tolerated_until;
  std::optional<int> exit_code;
  std::optional<Ending> last_failure;  ///< The pod failure that `exit_code` is from.
  std::optional<Ending> ending;
  int port = 0;                   ///< Its own while an executor runs it, for its ranks to meet at.
  bool warned = false;            ///< Of its time limit, in this attempt.
  bool starts_over = false;       ///< It has been asked to run again, whatever its pods exit with.
  bool has_had_its_time = false;  ///< Its minimum run is over, and those who could preempt it have been woken.
  Duration clock_delay{};         ///< How much later than its admission its time limit counts from.
};

/// What it waits for from other workloads.
struct TieStatus {
  std::vector<Dependency> dependencies;  ///< Those that are not met yet.
  bool throttled = false;                ///< It waits for a turn within its array.
  bool too_early = false;                ///< The time at which it may begin has not come.
  bool behind_namesake = false;          ///< It is a singleton, and has not yet been the first of its title.
  bool awaits_reservation = false;       ///< The NodeReservation that it names is not open to it.
  bool awaits_config = false;            ///< A ConfigMap that it needs is missing.
};

/// What its turns at the head of its queue have left.
struct TurnStatus {
  Parking parking = Parking::None;
  std::optional<Time> passed_over_until;  ///< When time alone may end that.
  Bookmarks bookmarks;
  std::vector<ClaimedVictim> claim;  ///< Not empty while it has first call on the room that it made.
  int preemptions = 0;  ///< The turns in which it has evicted others, since anything in its tree last finished.
  Resources penalty;    ///< Counts as its LocalQueue's usage between reservation and admission.

  [[nodiscard]] bool has_place_in_line() const {
    return !claim.empty() || !bookmarks.marks.empty() || parking != Parking::None;
  }
};

/// Who has done what to it, as far as that still matters.
struct AdminStatus {
  std::vector<AdminSetting> settings;
  std::string deleted_by;     ///< Whom the audit names when its pods have gone.
  bool limit_waived = false;  ///< An admin has given it more time than its queue allows.
  /// Why its NodeReservation took it: a group as in "@staff", or `by_an_admin`. Empty if its user is listed.
  std::string reserved_as;

  static constexpr std::string_view by_an_admin = "admin";
};

struct WorkloadStatus {
  Conditions conditions;
  AdmissionPtr admission;  ///< Stays as a record after the workload finishes.
  Checks checks;
  std::vector<Option> options;   ///< Best first.
  std::vector<int> reclaimable;  ///< By pod set; empty if there are none.

  AttemptHistory history;
  RunStatus run;
  TieStatus ties;
  TurnStatus turn;
  AdminStatus admin;
};

struct Workload {
  WorkloadId id{};
  Name name;
  std::string uid;
  std::string submitted_by;
  Time created_at;
  std::int64_t generation = 1;
  std::optional<Time> deletion_requested_at;
  WorkloadSpec spec;
  WorkloadStatus status;

  [[nodiscard]] const std::vector<PodSet>& pod_sets() const { return spec.definition->pod_sets; }

  /// The pods that it still needs.
  [[nodiscard]] int count(std::size_t pod_set) const;
  [[nodiscard]] std::vector<int> counts() const;

  /// Its place in `status.run.pods`, or the size of that if it is not there.
  [[nodiscard]] std::size_t pod_index(std::size_t pod_set, int rank) const;

  /// The end of its name; empty if it is no task of an array.
  [[nodiscard]] std::string array_index() const {
    return spec.definition->run.array ? name.name.substr(name.name.rfind('-') + 1) : "";
  }

  [[nodiscard]] bool finished() const { return status.conditions.if_true(condition::finished) != nullptr; }
  [[nodiscard]] bool evicted() const { return status.conditions.if_true(condition::evicted) != nullptr; }
  [[nodiscard]] bool holds_quota() const { return status.admission && !finished(); }
  [[nodiscard]] bool admitted() const { return holds_quota() && status.conditions.if_true(condition::admitted); }

  /// It holds quota only until its pods have stopped.
  [[nodiscard]] bool leaving() const { return holds_quota() && (evicted() || status.run.ending); }

  /// Preemption policies can go round in a circle, as when a outranks b, c reclaims from a, and b is older than c.
  /// One that keeps preempting while nothing gets done has to stop, so that evictions always come to an end.
  [[nodiscard]] bool has_preempted_too_often() const { return status.turn.preemptions >= 5; }

  [[nodiscard]] bool pods_ready() const;
  [[nodiscard]] bool may_have_processes() const;
  /// All its pods have ended, and the AfterPod hooks of some have not.
  [[nodiscard]] bool only_awaits_hooks() const;
  /// Whether an executor runs it, and a supervisor of format 1 does not, which would take any order for one to stop.
  [[nodiscard]] bool takes_signals() const { return status.run.port != 0; }

  /// Every reservation that it holds: more than one only while options race or migrate.
  [[nodiscard]] std::vector<AdmissionPtr> reservations() const;
  [[nodiscard]] int eviction_count() const;

  /// The longest of its pod sets.
  [[nodiscard]] Seconds grace_period() const;

  /// Whether its options, and not the workload itself, compete for quota.
  [[nodiscard]] bool has_options() const;

  [[nodiscard]] WorkloadState state() const;

  /// The one word that best explains the state; may be empty.
  [[nodiscard]] std::string_view reason() const;
};

/// Whether it is admitted on a node that is listed as unhealthy.
bool needs_repair(const Workload& workload);

/// For each replica of a pod set of a workload that holds quota.
int tasks_per_replica(const Workload& workload, std::size_t pod_set);
/// Over all its replicas. The tasks are numbered from 0.
std::int64_t task_count(const Workload& workload, std::size_t pod_set);

/// What executors and clients call this run of the pod.
PodId pod_id(const Workload& workload, const Pod& pod);

/// False for the pods of a `--once` job that only wait for steps.
inline bool runs_the_command(const Workload& workload, const Pod& pod) {
  return !workload.spec.definition->run.once || (pod.pod_set == 0 && pod.task == 0);
}

}  // namespace berth::engine
