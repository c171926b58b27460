#pragma once

// What a face other than the berth command needs to know of jobs, queues and nodes, each in one call.

#include "berth/requests.h"

namespace berth {

/// Each that is given narrows the choice.
struct JobQuery {
  std::string space = "default";  ///< Empty means all that the caller sees.
  std::vector<std::int64_t> ids;  ///< That of an array means all its tasks.
  std::vector<std::string> users;
  std::vector<std::string> titles;
  bool active = false;  ///< Those that have not finished.
  std::string since;    ///< RFC 3339: those that had not finished by then.
  std::string until;    ///< Those that had been submitted by then.
  // What else the answer is to have.
  bool with_steps = false;
  bool with_script = false;
};

/// A workload, or one task of an array. Deleted ones are listed too.
struct JobRecord {
  struct Awaited {
    std::int64_t id = 0;  ///< Of a task, its array's.
    std::optional<int> array_index;
    Job::After::On on = Job::After::On::Success;
    bool never = false;  ///< It cannot be met any more.
  };

  WorkloadRecord workload;
  std::optional<int> array_index;
  std::int64_t array_id = 0;  ///< Its own id if it is no task.
  std::optional<int> array_limit;
  std::string title;  ///< Its name, or that of its array, if it has none.
  std::string account;
  std::string comment;
  std::string priority_class;
  bool deleted = false;
  bool held_by_admin = false;
  std::string cancelled_by;

  int pods = 0;
  std::int64_t cpu_millis = 0;  ///< These three are what each pod of the first pod set asks for.
  std::int64_t memory_bytes = 0;
  std::int64_t gpus = 0;
  bool exclusive = false;
  std::optional<bool> requeue;
  std::string not_before;
  std::vector<Awaited> awaited;  ///< What it still waits for.
  bool after_any_one = false;
  bool awaits_namesakes = false;
  std::map<std::string, std::string> notes;
  std::vector<PodRecord> runs;  ///< Of all attempts, without what they use while they run.
  bool has_script = false;

  // The rest is empty unless the caller may read its manifest.
  std::vector<std::string> command;
  std::string script;
  std::string directory;
  std::string input_file;
  std::string output_file;
  std::string error_file;
  std::vector<StepRecord> steps;

  std::string reservation;
};

struct InventoryQuery {
  std::string space = "default";
  bool with_nodes = false;
};

/// What a namespace can submit to.
struct Inventory {
  using Labels = std::map<std::string, std::string>;
  /// By resource. Cores are in thousandths, and memory in bytes.
  using Amounts = std::map<std::string, std::int64_t>;

  /// A LocalQueue, with what its ClusterQueue says.
  struct Queue {
    std::string name;
    bool is_default = false;
    bool is_open = true;
    std::optional<int> default_time_limit_seconds;
    std::optional<int> maximum_time_limit_seconds;
    std::map<std::string, Labels> flavors;  ///< With the labels of their nodes.
    std::vector<std::string> resources;     ///< That it has quota of.
    std::vector<std::string> levels;        ///< Of its first flavor that has a topology, widest first.
  };

  struct Node {
    std::string name;
    Labels labels;
    bool is_ready = true;
    bool is_cordoned = false;
    Amounts capacity;
    Amounts used;
    std::vector<std::string> queues;  ///< Those with a flavor that it is of.
    std::string reason;               ///< For its cordon or drain.
  };

  /// A NodeReservation that has not ended.
  struct Reservation {
    std::string name;
    std::string from;  ///< RFC 3339.
    std::string until;
    std::vector<std::string> nodes;
    std::vector<std::string> users;  ///< Empty means maintenance.
    std::string reason;
  };

  std::vector<Queue> queues;
  std::vector<Node> nodes;
  std::vector<std::string> priority_classes;
  std::vector<Reservation> reservations;  ///< Only with the nodes.
};

}  // namespace berth
