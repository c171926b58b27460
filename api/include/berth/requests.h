#pragma once

// The arguments and results of Client's calls.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "berth/explanation.h"
#include "berth/records.h"
#include "berth/standings.h"

namespace berth {

/// JSON, or YAML with any number of documents. The name is only for messages.
struct File {
  std::string name;
  std::string text;
};

/// What a change and the cycle after it would lead to.
struct DryRunResult {
  struct Place {
    std::string pod_set;
    std::vector<std::string> flavors;
    std::string where;  ///< A path in the topology, or else a node; empty if there is neither.
    int pods = 0;

    bool operator==(const Place&) const = default;
  };
  struct Start {
    Name workload;
    std::string cluster_queue;
    std::string option;
    std::vector<Place> places;
    bool awaits_checks = false;
    bool after_stops = false;  ///< Not in that cycle, but in the one after the pods that are stopping have gone.
  };
  struct Eviction {
    Name workload;  ///< Empty if the caller may not see its namespace.
    std::string reason;
    std::string message;
  };
  struct Wait {
    Name workload;
    Explanation why;
  };

  std::vector<Start> starts;
  std::vector<Eviction> evictions;
  std::vector<Start> moves;  ///< They keep running, with some pods in other places.
  std::int64_t waiting = 0;  ///< Of the workloads that the change adds.
  std::vector<Wait> waits;   ///< The first ten of those.
};

using Outlook = DryRunResult;

struct Apply {
  std::vector<File> files;
  std::string space = "default";  ///< For objects that name no namespace.
  bool keep_status = false;       ///< An import: uids, times and status are taken as given.
  bool force = false;             ///< Allows a change of a Topology that evicts workloads.
  bool dry_run = false;           ///< Stores nothing, and gives the result an outlook.
  bool create_only = false;       ///< Refuses an object that exists.

  /// A request that its user has made before under this key is not done again, and gets the same answer.
  std::string idempotency_key;
  std::map<std::string, std::string> sealed_environment;  ///< As in Job, for each workload in the files.
};

/// The objects in the files, and those of `kind` with these names.
struct Delete {
  std::vector<File> files;
  std::string space = "default";
  std::string kind;
  std::vector<std::string> names;
  bool force = false;  ///< Kills the pods of these workloads, or on these nodes, without a grace period.
};

struct Applied {
  struct Change {
    std::string kind;
    std::string name;
    std::string action;  ///< Such as created, configured, unchanged, deleted, or stopping (deleted once its pods go).
  };

  std::vector<Change> changes;
  std::vector<std::string> warnings;
  std::optional<DryRunResult> outlook;
};

/// A command to run as a gang of like pods. A level is a label key, or any ending of one that is unambiguous.
struct Job {
  struct Slice {
    std::string level;
    int size = 1;
  };

  /// A workload or an array, in the same namespace, that has to finish first, or to start.
  struct After {
    enum class On : std::uint8_t {
      Success,
      Any,
      Failure,    ///< It has run, and did not succeed.
      Start,      ///< It has started, or has finished without.
      NoSuccess,  ///< As Failure, but also if it never ran.
    };

    std::string name;
    On on = On::Success;
    bool each_task = false;  ///< Each task waits only for that array's task of the same index, if there is one.
  };

  /// How much of Slurm a job sees.
  enum class Slurm : std::uint8_t {
    None,
    Variables,  ///< Those of a job, but for the ones from which MPI's launchers conclude that they are to call srun.
    Whole,      ///< All of them, in place of berth's for MPI. The names of its files are patterns as Slurm reads them.
  };

  Name name;  ///< One is made up if it is empty.
  std::string queue = "default";
  std::vector<std::string> command;
  std::string image;  ///< For an executor that runs containers.
  std::string directory;
  std::map<std::string, std::string> base_environment;  ///< Overridden by the file, and that by `environment`.
  std::string environment_file;                         ///< Read when a pod starts; its content is not stored.
  std::map<std::string, std::string> environment;
  int pods = 1;
  std::map<std::string, std::string> resources{{"cpu", "1"}};  ///< Quantities, for each pod.
  std::vector<std::string> flavors;
  std::string priority;  ///< A number, or the name of a WorkloadPriorityClass.
  std::optional<int> time_limit_seconds;
  int grace_seconds = 30;
  std::string required_level;
  std::string preferred_level;
  std::vector<Slice> slices;  ///< Outermost first.

  std::string name_stem;  ///< What a made-up name begins with, instead of the program's.
  std::string script;     ///< Text to run in place of the command's first word.
  int retries = 0;        ///< For each pod.
  std::vector<After> after;
  std::vector<int> array;  ///< A workload is made for each index, and named NAME-INDEX.
  std::optional<int> array_limit;
  std::string output_file;  ///< Also gets stderr, unless there is a file for that.
  std::string error_file;

  /// The submitter is going to wait, so refuse the job if nothing would run it, or if it can never fit.
  bool attended = false;

  // As in Apply.
  bool dry_run = false;
  std::string idempotency_key;

  std::optional<int> umask;
  SoftLimits limits;  ///< Each is cut to the hard limit where the pod runs.

  /// Lies below all other variables. It is stored sealed, under a key that only the server's user can read.
  std::map<std::string, std::string> sealed_environment;
  /// After an eviction: true runs it again even if it exited with 0, and false never does. Unset, its queue decides.
  std::optional<bool> requeue;
  std::string warning_signal;  ///< As in "USR1@90s": so long before its time limit, and when an eviction begins.
  bool held = false;
  std::string not_before;          ///< RFC 3339.
  bool exclusive = false;          ///< Each pod has a node to itself.
  bool spread = false;             ///< No two of its pods share a node.
  std::vector<std::string> nodes;  ///< The only ones that it may use.
  std::vector<std::string> excluded_nodes;
  std::map<std::string, std::string> labels;
  bool once = false;  ///< Only rank 0 runs the command. The other pods wait for its steps, and end with it.
  /// Unless it is None, the command of rank 0 is the step Submitted::step, and the job ends when that has no client.
  Interaction interaction = Interaction::None;

  std::string title;    ///< What people call it: any text, and others may have the same.
  std::string account;  ///< What its use is added up under.
  std::string comment;
  bool after_any_one = false;  ///< One of `after` is enough.
  bool singleton = false;      ///< It waits for the end of its user's earlier jobs of the same title.
  bool waits_in_vain = false;  ///< If `after` can never be met, it stays in its queue, and does not fail.
  /// Each attempt has the whole time limit, and if one pod loses its node, all start over.
  bool starts_afresh = false;
  bool warns_steps = false;       ///< `warning_signal` goes to its steps, and not to its command.
  bool must_fit = false;          ///< Refuse it if it can never fit.
  std::optional<int> least_pods;  ///< It may start with as few as these.
  /// A node must have all labels of one of these sets.
  std::vector<std::map<std::string, std::string>> node_labels;
  std::string input_file;
  bool truncates_output = false;   ///< Each run empties `output_file` and `error_file` first.
  std::string fallback_directory;  ///< Where it runs if it cannot enter `directory`.
  Slurm slurm = Slurm::None;
  /// Kept for whoever lists it. Unless `slurm` is None, those that begin with SLURM_ are variables of its pods.
  std::map<std::string, std::string> notes;

  std::string reservation;  ///< The NodeReservation to run in.

  std::string notify;  ///< An address for the site's Event hooks. Empty means its submitter.
  /// Some of begin, end, fail and requeue. Empty means end if there is an address, and otherwise none.
  std::vector<std::string> notify_on;
  std::vector<Mount> mounts;  ///< What a job with an `image` sees of its node, beside `directory`.
};

struct Submitted {
  Name name;
  WorkloadRecord workload;  ///< Of an array, the first task.
  std::vector<std::string> warnings;
  std::optional<DryRunResult> outlook;
  std::optional<StepId> step;  ///< Of an interactive job.
  std::int64_t id = 0;         ///< Of the workload, or of the array.
};

struct Query {
  std::string kind = "Workload";  ///< In any case, singular or plural, or short: wl, cq, lq, rf.
  std::string name;               ///< Empty means all.
  std::string space = "default";  ///< Empty means all.
  std::string selector;           ///< On labels, as in "team=vision,tier!=test".
  // The rest is for workloads, and each narrows the choice unless it is empty.
  std::string user;
  bool mine = false;  ///< The caller's own.
  std::vector<std::string> states;
  std::string queue;         ///< A LocalQueue or a ClusterQueue.
  bool active = false;       ///< Those that have not finished.
  std::vector<int> indexes;  ///< Of the tasks of an array.
};

struct Control {
  enum class Action : std::uint8_t {
    Cancel,
    Hold,
    Release,
    SetPriority,
    Requeue,  ///< Stops a workload that runs, and queues it again with a fresh time limit, whatever it exits with.
    Signal,   ///< Sends a signal to the command of each running pod, or to its steps.
  };
  enum class Target : std::uint8_t { Command, Steps, Both };

  Action action = Action::Cancel;
  std::vector<Name> workloads;
  std::string priority;  ///< As in Job.
  bool force = false;    ///< With Cancel: kills without a grace period, also what is stopping already.
  /// More workloads. One without a name passes over those that the action does not apply to, or that are not the
  /// caller's.
  std::vector<Query> selections;
  std::string signal;  ///< With Signal: a name such as USR1, or a number.
  Target target = Target::Command;
  std::optional<int> step_group;  ///< With Steps: only those of this group.
};

/// Runs finished workloads again, each as a new attempt. Of an array, or without a name, only those that did not
/// succeed.
struct Retry {
  std::vector<Query> selections;
  // What is given here replaces what they had, as in Job.
  std::map<std::string, std::string> resources;
  std::optional<int> time_limit_seconds;
  std::string priority;
  bool held = false;
};

/// Changes workloads that have not finished. What is not set stays as it is.
struct Amend {
  std::vector<Query> selections;
  std::optional<std::string> title;
  std::optional<std::string> account;
  std::optional<std::string> comment;
  std::optional<bool> requeue;
  std::optional<int> array_limit;  ///< 0 means none.
  /// 0 means none. Only an admin can make it longer once a workload holds quota, or longer than its queue allows.
  std::optional<int> time_limit_seconds;
  // Only while it waits.
  std::optional<std::string> queue;
  std::optional<std::string> not_before;         ///< Empty means now.
  std::optional<std::vector<Job::After>> after;  ///< With the next two, in place of all that it had.
  bool after_any_one = false;
  bool singleton = false;
};

/// A command to run inside running pods of a workload.
struct NewSteps {
  /// What the command takes of one pod.
  struct Share {
    int rank = 0;
    int tasks = 1;  ///< How many processes it starts there, for the record.
    int cpus = 0;
    int gpus = 0;
  };

  Name workload;
  std::string pod_set;  ///< Empty means the first, or with `all_ranks` each.
  int rank = 0;
  bool all_ranks = false;
  std::vector<std::string> command;  ///< The first word $BERTH_PROGRAM stands for that variable of the pod.
  bool terminal = false;             ///< Of `shares`, only the first has one.
  std::string idempotency_key;       ///< As in Apply.
  std::string name;                  ///< Empty means the program's.
  /// In place of `rank` and `all_ranks`. If other steps hold what one of them needs, none is added.
  std::vector<Share> shares;
  bool overlaps = false;  ///< The shares neither wait for those of other steps, nor hold them up.
};

struct StepQuery {
  std::string workload_uid;
  bool only_open = false;  ///< Those that have not ended.
};

/// From a launcher that starts whole workloads. One that has started holds its quota until one of the other three.
struct Report {
  enum class Event : std::uint8_t { Started, Stopped, Succeeded, Failed };

  Name workload;
  Event event = Event::Started;
  std::optional<int> exit_code;
};

struct CheckAnswer {
  enum class Verdict : std::uint8_t { Pending, Ready, Retry, Rejected };

  Name workload;
  std::string check;
  Verdict verdict = Verdict::Ready;
  std::string option;  ///< Needed only if several options await the check.
  std::string message;
  std::optional<int> requeue_after_seconds;
};

struct NodeControl {
  enum class Action : std::uint8_t {
    Cordon,    ///< No new pods.
    Drain,     ///< No new pods, and those on it are moved.
    Uncordon,  ///< Undoes either.
  };

  Action action = Action::Cordon;
  std::vector<std::string> nodes;
  bool dry_run = false;  ///< As in Apply.
  bool force = false;    ///< With Drain: kills without a grace period, also what is stopping already.
  std::string reason;    ///< Shown with the nodes until they are uncordoned.
};

struct Prune {
  std::string before;    ///< RFC 3339.
  bool dry_run = false;  ///< Only counts the workloads, and all at once.
};

struct Pruned {
  std::int64_t workloads = 0;
  bool more = false;  ///< Call again for the rest.
  std::vector<std::string> warnings;
};

struct Cycle {
  /// At most so many rounds of admission and nothing else: no timers, releases or binding.
  std::optional<std::int64_t> rounds;
};

struct CycleReport {
  std::int64_t rounds = 0;
  std::int64_t reserved = 0;
  std::int64_t evicted = 0;
  std::int64_t repaired = 0;
  std::int64_t bound = 0;  ///< Pods.
  bool settled = false;    ///< Another round would change nothing.

  /// How long until time alone calls for another cycle.
  std::optional<double> next_cycle_ms;
  double load_ms = 0;
  double decide_ms = 0;
  double commit_ms = 0;
};

struct EventQuery {
  std::string kind;  ///< Each that is empty matches anything.
  std::string name;
  std::string space;
  std::int64_t most = 1000;
};

struct LogQuery {
  std::string workload_uid;
  std::optional<int> attempt;  ///< Each that is not set matches any pod.
  std::string pod_set;
  std::optional<int> rank;
  bool with_prefix = false;                     ///< Each line begins with its pod's rank.
  bool flush = false;                           ///< Takes a last line that has no line break yet.
  std::map<std::string, std::int64_t> offsets;  ///< From the batch before.
  std::optional<int> tail;  ///< Only so many last lines of each rank. It counts only while `offsets` is empty.
  bool failed = false;      ///< Only the pods that failed, in the latest attempt that has any.
  std::string label;        ///< Each line begins with this, in brackets and before the rank.
  int first_rank = 0;
  bool only_errors = false;
};

/// About a mebibyte at most. Lines of different pods are never mixed.
struct LogBatch {
  std::string output;
  std::string errors;
  std::map<std::string, std::int64_t> offsets;
  bool more = false;      ///< There is more already.
  bool finished = false;  ///< The workload is.
  /// The order in which the two were written: a number of bytes of `output`, then one of `errors`, and so on.
  std::vector<std::int64_t> turns;
};

struct UsageQuery {
  bool by_user = false;     ///< Otherwise by ClusterQueue.
  std::string since;        ///< RFC 3339. Empty means the beginning.
  std::string until;        ///< Empty means now.
  bool by_account = false;  ///< In place of the user or the ClusterQueue.
};

/// An amount of a resource, as a quantity.
struct Use {
  std::string resource;
  std::string used;
  std::string capacity;  ///< For a queue, its nominal quota.
  std::string free;      ///< For a queue, what it could take now, borrowing included.
};

struct Top {
  struct Queue {
    std::string name;
    std::string cohort;
    std::int64_t pending = 0;
    std::int64_t admitted = 0;
    std::vector<std::pair<std::string, Use>> uses;  ///< By flavor.
  };

  struct Domain {
    std::string flavor;
    std::string level;
    std::string path;
    std::vector<Use> uses;
  };

  std::vector<Queue> queues;
  std::vector<Domain> domains;  ///< Each before those within it.
};

}  // namespace berth
