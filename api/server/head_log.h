#pragma once

// Gets the head of the chain out of the file, into a log that can be kept elsewhere.

#include <boost/asio/steady_timer.hpp>

#include "api/server/step_gate.h"

namespace berth::api {

class HeadLog {
 public:
  HeadLog(boost::asio::io_context& context, StepGate& gate) : gate_(gate), timer_(context) {}

  /// Call after each commit. It logs the head if that has moved: at once, or a minute after the line before.
  void follow();
  void stop() { timer_.cancel(); }

 private:
  void log_if_moved();

  StepGate& gate_;
  boost::asio::steady_timer timer_;
  bool is_waiting_ = false;
  std::chrono::steady_clock::time_point quiet_until_;
  std::string logged_;
};

}  // namespace berth::api
