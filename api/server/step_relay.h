#pragma once

// Joins one client to one step. It passes on only the frames that each side may send, and sees how the step ends.

#include <boost/asio/steady_timer.hpp>
#include <deque>

#include "api/operations/step_ends.h"
#include "base/step_frames.h"
#include "http/duplex.h"

namespace berth::api {

/// What a relay needs of the server around it.
struct RelayHooks {
  std::function<StepPlace(const StepId&)> locate;
  /// Null if the pod cannot be reached yet.
  std::function<Descriptor(const PodId&)> connect;
  /// `then` is called once that is committed.
  std::function<void(const StepId&, std::optional<int> exit_code, const PodUse&, std::function<void()> then)>
      record_end;
  /// Those that users and warnings have sent it, and that it has not had yet.
  std::function<std::vector<int>(const StepId&)> take_signals;
  std::function<void(const StepId&)> client_has_gone;
  std::function<void(const StepId&, const void* relay)> finished;
};

/// If the connection to the pod breaks, the client's is closed too, and the client comes back for another relay.
class StepRelay : public std::enable_shared_from_this<StepRelay> {
 public:
  /// Without a client, it only hangs up the step and records its end.
  StepRelay(boost::asio::io_context& context, const RelayHooks& hooks, StepId step, http::DuplexPtr client)
      : context_(context), hooks_(hooks), step_(std::move(step)), client_(std::move(client)), timer_(context) {}

  void start();
  /// Call when its workload has changed.
  void look_for_pod();
  /// Call when there are some to take.
  void pass_signals();
  /// Leaves the step as it is.
  void close();

 private:
  void read_client();
  void take_from_client(std::string_view bytes);
  void lose_client();
  void read_pod();
  void take_from_pod(std::string_view bytes);
  void send_to_pod(std::string bytes, std::function<void()> then);
  void end_with(const Frame& last);

  boost::asio::io_context& context_;
  const RelayHooks& hooks_;
  StepId step_;
  http::DuplexPtr client_;
  http::DuplexPtr pod_;
  FrameReader from_client_;
  FrameReader from_pod_;
  std::optional<Frame> attach_;
  boost::asio::steady_timer timer_;
  int tries_ = 0;
  bool is_writing_to_pod_ = false;
  std::deque<std::function<void()>> next_writes_;
  bool has_ended_ = false;  ///< The step has.
  bool is_closed_ = false;
};

}  // namespace berth::api
