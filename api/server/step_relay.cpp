#include "api/server/step_relay.h"

#include "base/log.h"

namespace berth::api {

void StepRelay::start() { client_ ? read_client() : lose_client(); }

void StepRelay::close() {
  if (std::exchange(is_closed_, true)) return;
  timer_.cancel();
  next_writes_.clear();
  for (const http::DuplexPtr& side : {client_, pod_}) {
    if (side) side->close();
  }
  hooks_.finished(step_, this);
}

void StepRelay::read_client() {
  client_->read([self = shared_from_this()](std::optional<std::string_view> bytes) {
    if (!self->is_closed_) bytes ? self->take_from_client(*bytes) : self->lose_client();
  });
}

void StepRelay::take_from_client(std::string_view bytes) {
  using enum Frame::Kind;
  from_client_.add(bytes);
  std::string passed;
  while (auto frame = from_client_.next()) {
    if (pod_ && contains(std::array{Data, End, Acknowledge, Signal, Resize}, frame->kind)) passed += frame->encoded();
    if (!attach_ && frame->kind == Attach) attach_ = std::move(frame);
  }
  if (from_client_.is_broken()) return lose_client();
  look_for_pod();
  if (!is_closed_) passed.empty() ? read_client() : send_to_pod(std::move(passed), [this] { read_client(); });
}

void StepRelay::lose_client() {
  if (client_) std::exchange(client_, nullptr)->close();
  if (!has_ended_) hooks_.client_has_gone(step_);
  if (!pod_) attach_ = {.kind = Frame::Kind::Attach, .bytes = pack(StepSetting{.has_run = true})};
  if (!pod_) return has_ended_ ? close() : look_for_pod();
  send_to_pod(Frame{.kind = Frame::Kind::HangUp}.encoded(), [this] {
    if (has_ended_) close();
  });
}

void StepRelay::look_for_pod() {
  if (pod_ || !attach_ || has_ended_ || is_closed_) return;
  StepPlace place;
  Descriptor socket;
  try {
    place = hooks_.locate(step_);
    if (place.state == StepPlace::State::Running) socket = hooks_.connect(place.record.pod);
  } catch (const Error& error) {
    log_warning(error.what());
    return close();
  }
  if (place.state == StepPlace::State::NotYet) return;
  if (place.state == StepPlace::State::Gone) {
    const auto code = place.record.exit_code;
    return end_with(code ? Frame{.kind = Frame::Kind::Exit, .number = *code}
                         : Frame{.kind = Frame::Kind::Failure, .number = 1, .bytes = "the step's pod has ended"});
  }
  if (!socket) {
    timer_.expires_after(std::chrono::milliseconds(2 << std::min(tries_++, 8)));
    return timer_.async_wait([self = shared_from_this()](boost::system::error_code error) {
      if (!error) self->look_for_pod();
    });
  }

  pod_ = http::duplex_of(context_, std::move(socket));
  // One whose end is on record is never started, whatever its client says.
  const Frame open{.kind = Frame::Kind::Open,
                   .number = step_.number,
                   .bytes = pack(StepCommand{
                       .words = place.record.ended_at.empty() ? place.record.command : std::vector<std::string>(),
                       .terminal = place.record.terminal})};
  send_to_pod(cat(open.encoded(), attach_->encoded(), client_ ? "" : Frame{.kind = Frame::Kind::HangUp}.encoded()),
              [] {});
  attach_->bytes.clear();
  pass_signals();
  read_pod();
}

void StepRelay::pass_signals() {
  if (!pod_ || is_closed_) return;
  for (const int signal : hooks_.take_signals(step_))
    send_to_pod(Frame{.kind = Frame::Kind::Signal, .number = signal}.encoded(), [] {});
}

void StepRelay::send_to_pod(std::string bytes, std::function<void()> then) {
  if (std::exchange(is_writing_to_pod_, true)) {
    next_writes_.emplace_back([this, bytes = std::move(bytes), then = std::move(then)] { send_to_pod(bytes, then); });
    return;
  }
  pod_->write(std::move(bytes), [self = shared_from_this(), then = std::move(then)] {
    self->is_writing_to_pod_ = false;
    if (!self->next_writes_.empty()) {
      const auto next = std::move(self->next_writes_.front());
      self->next_writes_.pop_front();
      next();
    }
    if (!self->is_closed_) then();
  });
}

void StepRelay::read_pod() {
  pod_->read([self = shared_from_this()](std::optional<std::string_view> bytes) {
    if (!self->is_closed_) bytes ? self->take_from_pod(*bytes) : self->close();
  });
}

void StepRelay::take_from_pod(std::string_view bytes) {
  from_pod_.add(bytes);
  std::string passed;
  std::optional<Frame> last;
  for (std::optional<Frame> frame; !last && (frame = from_pod_.next());) {
    const bool is_last = frame->kind == Frame::Kind::Exit || frame->kind == Frame::Kind::Failure;
    if (is_last) last = frame;
    if (!is_last) passed += frame->encoded();
  }
  if (from_pod_.is_broken()) return close();
  const auto go_on = [self = shared_from_this(), last] {
    if (!self->is_closed_) last ? self->end_with(*last) : self->read_pod();
  };
  client_ ? client_->write(std::move(passed), go_on) : go_on();
}

/// The client hears of it only once it is on record, and the host keeps the output until the client has it all.
void StepRelay::end_with(const Frame& last) {
  has_ended_ = true;
  const auto code = last.kind == Frame::Kind::Exit ? std::optional(static_cast<int>(last.number)) : std::nullopt;
  if (!code) hooks_.client_has_gone(step_);
  hooks_.record_end(step_, code, code ? unpack_use(last) : PodUse(),
                    [self = shared_from_this(), bytes = last.encoded()] {
                      self->client_ ? self->client_->write(bytes, [] {}) : self->close();
                    });
}

}  // namespace berth::api
