#include <berth/steps.h>

#include <csignal>
#include <future>

#include "api/client/wire.h"
#include "base/step_flow.h"
#include "base/unix_socket.h"
#include "http/tunnel.h"

namespace berth {
namespace api {
namespace {

class StepClient final : public AttachedStep {
 public:
  StepClient(StepId step, StepOptions options) : step_(std::move(step)), options_(std::move(options)) {
    std::tie(orders_, order_box_) = make_pipe(O_NONBLOCK);
  }

  std::optional<int> wait() override {
    constexpr int tries_before_telling = 6;
    for (int tries = 0; !is_over(); ++tries) {
      if (converse()) tries = 0;
      if (tries == tries_before_telling && options_.on_contact) options_.on_contact(false);
      pollfd order{orders_.get(), POLLIN, 0};
      if (!is_over()) poll(&order, 1, std::min(20 << std::min(tries, 5), 500));
      take_orders();
    }
    if (failure_) throw Error(*failure_);
    return status_;
  }

  void signal(int signal) override { order({.kind = Frame::Kind::Signal, .number = signal}); }
  void resize(TerminalSize size) override {
    order({.kind = Frame::Kind::Resize, .number = std::int64_t{size.rows} * 65536 + size.columns});
  }
  void leave() override { order({.kind = Frame::Kind::HangUp}); }

 private:
  struct Order {
    Frame::Kind kind = Frame::Kind::HangUp;
    std::int64_t number = 0;
  };

  void order(const Order& order) const { std::ignore = ::write(order_box_.get(), &order, sizeof order); }

  [[nodiscard]] bool is_over() const { return has_left_ || status_ || failure_; }

  /// One connection, for as long as it lasts. Returns whether it reached the step.
  bool converse() {
    const http::Peer peer{.address = options_.server(), .ca_file = options_.credentials.ca_file};
    if (peer.address.empty()) return false;
    auto [near, far] = socket_pair();
    auto tunnel = std::async(std::launch::async, [&, socket = std::move(far)]() mutable {
      return http::carry(peer, verb_request("attach-step", to_tree(step_), options_.credentials.token), step_protocol,
                         std::move(socket));
    });
    // After the future, so that it is closed before anything waits for that.
    FrameSocket socket(std::move(near));
    socket.send({.kind = Frame::Kind::Attach,
                 .bytes = pack(StepSetting{.environment = options_.environment,
                                           .directory = options_.directory,
                                           .size = options_.size,
                                           .has_input = options_.input >= 0,
                                           .has_run = has_run_,
                                           .replaces_environment = options_.replaces_environment,
                                           .kills_leftovers = options_.kills_leftovers})});
    while (socket && !is_over()) exchange(socket);
    socket = FrameSocket();
    check_refusal(peer, tunnel);
    return std::exchange(is_in_contact_, false);
  }

  void check_refusal(const http::Peer& peer, std::future<std::optional<http::Response>>& tunnel) const {
    try {
      const auto refusal = tunnel.get();
      if (refusal && error_in(*refusal).code() != Error::Code::Unreachable) throw error_in(*refusal);
    } catch (const http::Failure& failure) {
      if (failure.stage() == http::Failure::Stage::Refused && !is_over())
        throw Error(Error::Code::Invalid, formatted("cannot reach the server at {}: {}", peer.address, failure.what()));
    }
  }

  void exchange(FrameSocket& socket) {
    for (const Order& order : is_in_contact_ ? std::exchange(unsent_, {}) : std::vector<Order>())
      socket.send({.kind = order.kind, .number = order.number});
    socket.flush();
    const bool wants_input = is_in_contact_ && input_.has_room();
    std::array<pollfd, 3> sources{
        socket.awaited(), {orders_.get(), POLLIN, 0}, {wants_input ? options_.input : -1, POLLIN, 0}};
    poll(sources.data(), sources.size(), -1);
    if (sources[2].revents != 0) read_input(socket);
    take_orders();
    for (std::optional<Frame> frame; !is_over() && (frame = socket.receive()); socket.flush()) take(*frame, socket);
  }

  void read_input(FrameSocket& socket) {
    std::array<char, step_block_bytes> block;
    const ssize_t count = read(options_.input, block.data(), block.size());
    if (count < 0 && (errno == EINTR || errno == EAGAIN)) return;
    count > 0 ? input_.add({block.data(), static_cast<std::size_t>(count)}, socket) : input_.end(socket);
  }

  void take_orders() {
    for (Order order; read(orders_.get(), &order, sizeof order) > 0;) {
      const bool is_last_word =
          order.kind == Frame::Kind::Signal && contains(std::array{SIGINT, SIGTERM, SIGHUP}, order.number);
      has_left_ = has_left_ || order.kind == Frame::Kind::HangUp || (is_last_word && !is_in_contact_);
      unsent_.push_back(order);
    }
  }

  void take(const Frame& frame, FrameSocket& socket) {
    switch (frame.kind) {
      case Frame::Kind::Running:
        has_run_ = is_in_contact_ = true;
        input_.send_again(socket);
        if (options_.on_contact) options_.on_contact(true);
        return;
      case Frame::Kind::Data:
      case Frame::Kind::End: return take_output(frame, socket);
      case Frame::Kind::Acknowledge: return input_.acknowledge(frame.number);
      case Frame::Kind::Exit:
        status_ = static_cast<int>(frame.number);
        if (!output_.has_ended() || !errors_.has_ended())
          failure_.emplace(
              Error::Code::Unavailable,
              formatted("the step has exited with {}, but the end of its output went with its pod", frame.number));
        return;
      case Frame::Kind::Failure:
        failure_.emplace(frame.number == 1 ? Error::Code::NotFound : Error::Code::Unavailable, frame.bytes);
        return;
      default: return;
    }
  }

  void take_output(const Frame& frame, FrameSocket& socket) {
    Inflow& flow = frame.stream == StepStream::Errors ? errors_ : output_;
    const std::string_view fresh = flow.take(frame);
    if (!fresh.empty() && !options_.write(frame.stream, fresh)) has_left_ = true;
    socket.send({.kind = Frame::Kind::Acknowledge, .stream = frame.stream, .number = flow.received()});
  }

  StepId step_;
  StepOptions options_;
  Descriptor orders_;  ///< A pipe, which is what the handler of a signal may use.
  Descriptor order_box_;
  std::vector<Order> unsent_;
  Outflow input_{StepStream::Input};
  Inflow output_;
  Inflow errors_;
  bool has_run_ = false;
  bool is_in_contact_ = false;
  bool has_left_ = false;
  std::optional<int> status_;
  std::optional<Error> failure_;
};

}  // namespace
}  // namespace api

std::unique_ptr<AttachedStep> attach_step(const StepId& step, StepOptions options) {
  return std::make_unique<api::StepClient>(step, std::move(options));
}

}  // namespace berth
