#pragma once

// The executor for many machines. Nomad is only the transport; berth still decides what runs where.

#include <atomic>
#include <condition_variable>
#include <list>
#include <mutex>
#include <set>
#include <thread>
#include <variant>

#include "base/descriptor.h"
#include "executors/nomad/remote_pod.h"

namespace berth::nomad {

/// Runs each pod as a Nomad job. All talking is done on a thread of its own, so that no call here blocks.
class NomadExecutor final : public Executor {
 public:
  /// Reads the cluster once, and throws Error if it cannot.
  explicit NomadExecutor(Settings settings);

  [[nodiscard]] std::string name() const override { return "nomad"; }
  void start(const Launch& pod) override;
  void stop(const PodId& pod) override { stop_as_ordered({pod}); }
  void stop_as_ordered(const Stop& stop) override;
  [[nodiscard]] bool reaches_into_pods() const override { return true; }
  void signal(const PodId& pod, int signal) override { order(Signal{pod, signal}); }
  int connect_to_steps(const PodId& pod) override;
  [[nodiscard]] std::string hook_user() const override { return "root"; }
  [[nodiscard]] bool uses_all_images() const override { return settings_.uses_all_images; }
  [[nodiscard]] std::string address_of(const std::string& node) const override;
  std::vector<PodEvent> collect() override;
  std::optional<Survey> survey(std::chrono::system_clock::time_point known_until) override;
  [[nodiscard]] std::int64_t default_memory_bytes() const override { return settings_.default_memory_bytes; }
  [[nodiscard]] int descriptor() const override { return bell_.get(); }

 private:
  struct Signal {
    PodId pod;
    int number = 0;
  };
  using Order = std::variant<Launch, Stop, Signal>;

  /// Where a running pod can be entered, and as whom.
  struct Entrance {
    std::string allocation_id;
    std::string user;
  };

  void order(Order order);
  void ring_for_news();
  void work(const std::stop_token& stop);
  RemotePod& remote_pod(const PodId& id);
  void take_orders();
  void collect_kept_pods();
  [[nodiscard]] bool has_work() const;
  void glance_at_logs();
  void publish_entrances();
  void make_a_pass(const std::stop_token& stop);
  void publish(std::vector<PodEvent> events, bool cluster_changed);

  const Settings settings_;
  const Api api_;
  Descriptor bell_;
  std::atomic<bool> is_in_use_ = false;  ///< A server that is refused at its start must delete no job.

  // The worker's own.
  Cluster cluster_{api_, settings_.driver};
  DeliverySlots delivery_slots_;
  std::map<PodId, RemotePod> pods_;
  std::set<PodId> started_;    ///< Those that berth asked for and Nomad still lists. A survey leaves them out.
  std::set<PodId> collected_;  ///< Their jobs are deleted, which their allocations may not show yet.
  Survey last_survey_;
  bool has_unpublished_change_ = false;

  mutable std::mutex mutex_;
  std::condition_variable_any has_orders_;
  std::vector<Order> orders_;

  std::vector<PodEvent> events_;
  std::optional<Survey> survey_;
  std::map<std::string, std::string> addresses_;  ///< By node.
  std::map<PodId, Entrance> entrances_;
  std::list<Exec> step_connections_;

  bool has_news_ = false;

  AllocationNews news_{api_, [this] { ring_for_news(); }};
  std::jthread worker_;
};

}  // namespace berth::nomad
