#pragma once

// A step can take long, since some writes must be atomic. This lets the server answer reads meanwhile.

#include <boost/asio/io_context.hpp>

#include "api/transaction/site_store.h"

namespace berth::api {

/// A long step pauses now and then for the other handlers of its thread. Those must leave the scheduler and its store
/// alone: they read through committed(), or put their work off with between_steps().
class StepGate {
 public:
  /// For the context. Told that it has one thread, Asio counts what a handler posts only when that returns; a pause
  /// would finish such work before it is counted, and the context would stop for good on reaching zero.
  static constexpr int concurrency_hint = BOOST_ASIO_CONCURRENCY_HINT_DEFAULT;

  StepGate(boost::asio::io_context& context, SiteStore& store);
  StepGate(const StepGate&) = delete;
  StepGate& operator=(const StepGate&) = delete;
  ~StepGate() { store_.call_while_busy({}); }

  /// `step` must not throw.
  void run_step(const std::function<void()>& step);
  [[nodiscard]] bool is_paused() const { return is_paused_; }

  /// At once, or else straight after the step that is paused.
  void between_steps(std::function<void()> work);

  /// The same for work that runs a step, which has to let the others go first.
  void on_own_turn(std::function<void()> work);

  /// A store that shows what has been committed. Its state is not to be used.
  SiteStore& committed();

 private:
  using Steady = std::chrono::steady_clock;

  void pause();

  boost::asio::io_context& context_;
  SiteStore& store_;
  std::optional<SiteStore> second_;
  std::optional<Steady::time_point> next_pause_;  ///< Set during a step.
  bool is_paused_ = false;
  std::vector<std::function<void()>> put_off_;
};

}  // namespace berth::api
