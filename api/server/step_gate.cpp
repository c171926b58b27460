#include "api/server/step_gate.h"

#include <boost/asio/post.hpp>

namespace berth::api {
namespace {

constexpr std::chrono::milliseconds between_pauses(5);
constexpr std::chrono::milliseconds longest_pause(2);

}  // namespace

StepGate::StepGate(boost::asio::io_context& context, SiteStore& store) : context_(context), store_(store) {
  store.call_while_busy([this] { pause(); });
}

void StepGate::run_step(const std::function<void()>& step) {
  next_pause_ = Steady::now() + between_pauses;
  step();
  next_pause_.reset();
  for (const auto& work : std::exchange(put_off_, {})) work();
}

void StepGate::pause() {
  if (!next_pause_ || Steady::now() < *next_pause_) return;
  const auto until = Steady::now() + longest_pause;
  is_paused_ = true;
  while (context_.poll_one() > 0 && Steady::now() < until) continue;
  is_paused_ = false;
  next_pause_ = Steady::now() + between_pauses;
}

void StepGate::between_steps(std::function<void()> work) { is_paused_ ? put_off_.push_back(std::move(work)) : work(); }

void StepGate::on_own_turn(std::function<void()> work) {
  if (!is_paused_) return work();
  put_off_.emplace_back(
      [this, work = std::move(work)] { boost::asio::post(context_, [this, work] { on_own_turn(work); }); });
}

SiteStore& StepGate::committed() {
  if (!is_paused_) return store_;
  return second_ ? *second_ : second_.emplace(store_.file().path());
}

}  // namespace berth::api
