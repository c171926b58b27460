#pragma once

// Reads Nomad's clients and allocations into types.

#include <berth/executor.h>

#include <set>

#include "executors/nomad/allocation_news.h"

namespace berth::nomad {

/// Each pod is a job of its own, named so that the pod can be told from the name alone.
std::string job_id(const PodId& pod);
std::optional<PodId> pod_of_job(const std::string& job);

/// A short job that does something on a pod's behalf, on its node.
std::string errand_id(const PodId& pod, const std::string& purpose);

/// The list of allocations shows little of a job but the name of its group, so that carries the pod's deadline.
std::string group_name(const Launch& pod);

struct Client {
  std::string id;
  std::string address;
  std::int64_t modify_index = 0;
  double mhz_per_core = 0;
  Survey::Machine machine;
  std::map<std::string, std::string> gpu_models;  ///< By the id of each GPU.
};

struct Allocation {
  enum class Phase : std::uint8_t { Pending, Running, OutOfTouch, Ended };

  std::string id;
  Phase phase = Phase::Pending;
  std::optional<PodId> pod;  ///< If it is berth's.
  std::string node;
  std::int64_t mhz = 0;
  std::int64_t memory_bytes = 0;
  std::vector<std::string> devices;

  std::optional<std::chrono::system_clock::time_point> started_at;
  std::optional<std::chrono::system_clock::time_point> ended_at;
  std::optional<int> exit_code;
  bool interrupted = false;  ///< It was stopped, or went down with its machine.
  bool out_of_memory = false;
  std::string failure;   ///< Why it could not start.
  bool is_kept = false;  ///< Its task has ended, and Nomad keeps its status and its logs until its job is deleted.
  std::optional<std::chrono::system_clock::time_point> deadline;
};

enum class ErrandEnd : std::uint8_t { Done, Failed };

/// What Nomad has, as of the latest refresh.
class Cluster {
 public:
  Cluster(const Api& api, std::string driver) : api_(api), driver_(std::move(driver)) {}

  /// Returns whether anything has changed.
  bool refresh(const AllocationNews::News& news = {});

  /// Null if there is none.
  [[nodiscard]] const Client* client(const std::string& name) const;
  [[nodiscard]] const Allocation* allocation(const PodId& pod) const;
  [[nodiscard]] const std::map<PodId, Allocation>& own_allocations() const { return own_; }
  [[nodiscard]] const std::map<std::string, Client>& clients() const { return clients_; }
  [[nodiscard]] std::optional<ErrandEnd> end_of_errand(const std::string& id) const;

  /// `is_known` says which of berth's pods to leave out.
  [[nodiscard]] Survey survey(const std::function<bool(const PodId&)>& is_known) const;

 private:
  using Steady = std::chrono::steady_clock;

  struct Listed {
    std::int64_t create_index = 0;
    std::string job;
    bool is_complete = false;
    Allocation allocation;
  };

  /// Which whole lists were read.
  struct Checked {
    bool clients = false;
    bool allocations = false;
  };

  Checked check_lists(const AllocationNews::News& news, bool may_have_missed);
  void read_clients();
  [[nodiscard]] bool needs_whole_list(const AllocationNews::News& news, std::int64_t index) const;
  void read_all_allocations();
  void read_allocation_anew(const std::string& id);
  [[nodiscard]] Json allocations_beginning(const std::string& prefix) const;
  void take_in(const Json& stubs);
  void sort_allocations();

  const Api& api_;
  std::string driver_;
  std::int64_t nodes_index_ = -1;
  std::int64_t allocations_index_ = -1;  ///< When it was last asked for.
  std::int64_t whole_list_index_ = -1;
  std::int64_t heard_index_ = 0;  ///< Of the latest event that this refresh follows.
  Steady::time_point next_check_;
  Steady::time_point whole_list_due_;
  bool may_have_missed_ = true;
  std::map<std::string, Listed> listed_;   ///< By id.
  std::map<std::string, Client> clients_;  ///< By name, in lower case.
  std::map<PodId, Allocation> own_;
  std::vector<Allocation> others_;
  std::map<std::string, ErrandEnd> ended_errands_;
};

}  // namespace berth::nomad
