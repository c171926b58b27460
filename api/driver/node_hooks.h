#pragma once

// When the site's hooks run on its nodes, and what follows from their results.

#include <deque>

#include "api/driver/hook_pods.h"
#include "api/transaction/site_store.h"

namespace berth::api {

class NodeHooks {
 public:
  explicit NodeHooks(SiteStore& store) : store_(store), pods_(store.state_folder()) {}

  HookPods& pods() { return pods_; }

  /// Takes the events of the hooks' own pods out of these.
  void take_own(std::vector<PodEvent>& events);
  /// Likewise, and notes on which machines nothing can be started.
  void take_own(Survey& survey);

  // Each in a step's transaction: before its requests, and after them.
  void take_in_results();
  void begin_health_checks();
  /// That transaction has been committed. Returns what to tell the operator.
  std::vector<std::string> committed();

  /// Starts and kills hooks. Throws what the executor throws.
  void tell(Executor& executor);
  /// The pods whose BeforePod hooks have passed.
  std::vector<Launch> take_cleared() { return std::exchange(cleared_, {}); }

  /// When a step is needed, though nothing else happens.
  [[nodiscard]] std::optional<HookPods::Steady::time_point> next_deadline() const;

 private:
  /// One NodeHealth hook on its way through the nodes.
  struct Patrol {
    engine::Hook hook;
    HookPods::Steady::time_point next_round;
    std::deque<std::string> nodes;
  };

  void act_on(const HookResult& result);
  void mark(const std::string& node, const std::function<void(Json& node)>& change, const std::string& news);
  void mark_health(const HookResult& result);

  SiteStore& store_;
  HookPods pods_;
  std::vector<HookResult> results_;  ///< Until a transaction that has acted on them is committed.
  std::vector<Launch> to_clear_;
  std::vector<Launch> cleared_;
  std::vector<std::string> news_;
  ByName<Patrol> patrols_;
  std::size_t health_checks_ = 0;  ///< Without a result yet.
  std::set<std::string> closed_machines_;
};

}  // namespace berth::api
