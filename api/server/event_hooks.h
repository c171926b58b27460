#pragma once

// Delivers the events of the audit to the site's Event hooks. Each hook gets one at a time, in order, and waits for
// nobody but itself. Its place is stored after its program has succeeded, so a crash can repeat an event but not lose
// one.

#include "api/driver/event_deliveries.h"
#include "api/server/site_program.h"
#include "api/server/step_gate.h"

namespace berth::api {

class EventHooks {
 public:
  using Steady = std::chrono::steady_clock;

  EventHooks(boost::asio::io_context& context, SiteStore& store, StepGate& gate, std::function<void()> request_step)
      : context_(context), store_(store), gate_(gate), request_step_(std::move(request_step)) {}

  /// In a step's transaction.
  void store_places();
  /// After that step, in a transaction that reads: starts each hook that has something to be told.
  void follow();
  void stop() { couriers_.clear(); }

  /// When a hook that has failed is to be tried again.
  [[nodiscard]] std::optional<Steady::time_point> next_try() const;
  /// Whether a hook that works has more to deliver.
  [[nodiscard]] bool is_busy() const;

 private:
  struct Courier {
    engine::Hook hook;
    HookPlace place;
    bool has_moved = false;          ///< Since its place was stored.
    bool has_moved_in_step = false;  ///< And so too late for store_places().
    std::optional<SiteProgram> program;
    std::optional<Steady::time_point> next_try;
  };

  void go_on(const std::string& name, Courier& courier);
  void take_end(const std::string& name, std::int64_t seq, const SiteProgram::End& end);

  boost::asio::io_context& context_;
  SiteStore& store_;
  StepGate& gate_;
  std::function<void()> request_step_;
  ByName<Courier> couriers_;
};

}  // namespace berth::api
