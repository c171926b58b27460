#pragma once

// All the steps that a server carries, and those that it has to end because their clients have not come.

#include "api/driver/scheduler.h"
#include "api/server/step_gate.h"
#include "api/server/step_relay.h"
#include "http/listener.h"

namespace berth::api {

class StepRelays {
 public:
  StepRelays(boost::asio::io_context& context, SiteStore& store, StepGate& gate, Scheduler& scheduler,
             std::function<void()> request_step);

  /// For a caller who may attach to the step.
  void attach(const http::ExchangePtr& exchange, const StepId& step);

  /// Inside a step of the scheduler. If that fails, the same is written in the next.
  void carry_out_writes();
  void committed(const std::set<std::string>& changed_uids);

  /// The steps run on, and their clients come back to the next server.
  void close();

 private:
  struct Write {
    std::function<void()> work;
    std::function<void()> then;
  };

  void start(const StepId& step, http::DuplexPtr client);
  void write(std::function<void()> work, std::function<void()> then);
  StepPlace locate(const StepId& step);
  void send_signals();
  void watch_open_steps();
  void hang_up_forsaken_steps();

  boost::asio::io_context& context_;
  SiteStore& store_;
  StepGate& gate_;
  Scheduler& scheduler_;
  std::function<void()> request_step_;
  RelayHooks hooks_;
  std::map<StepId, std::shared_ptr<StepRelay>> relays_;
  std::map<StepId, std::vector<int>> signals_;  ///< They wait for their step to be reached.
  std::vector<Write> writes_;
  std::size_t carried_out_ = 0;
  boost::asio::steady_timer timer_;
  std::set<StepId> forsaken_;  ///< Those that had no client at the last look, nor since.
  bool is_watching_ = false;
  bool is_closed_ = false;
};

}  // namespace berth::api
