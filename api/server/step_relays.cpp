#include "api/server/step_relays.h"

#include "base/log.h"

namespace berth::api {

StepRelays::StepRelays(boost::asio::io_context& context, SiteStore& store, StepGate& gate, Scheduler& scheduler,
                       std::function<void()> request_step)
    : context_(context),
      store_(store),
      gate_(gate),
      scheduler_(scheduler),
      request_step_(std::move(request_step)),
      timer_(context) {
  hooks_ = {
      .locate = [this](const StepId& step) { return locate(step); },
      .connect =
          [&scheduler](const PodId& pod) {
            return Descriptor(scheduler.executor() ? scheduler.executor()->connect_to_steps(pod) : -1);
          },
      .record_end =
          [this](const StepId& step, std::optional<int> exit_code, const PodUse& used, std::function<void()> then) {
            signals_.erase(step);
            write([this, step, exit_code, used] { record_step_end(store_, step, exit_code, used); }, std::move(then));
          },
      .take_signals =
          [this](const StepId& step) {
            auto waiting = signals_.extract(step);
            return waiting ? std::move(waiting.mapped()) : std::vector<int>();
          },
      .client_has_gone =
          [this](const StepId& step) {
            if (step.number == 0) write([this, step] { cancel_for_lack_of_client(store_, step.workload_uid); }, [] {});
          },
      .finished =
          [this](const StepId& step, const void* relay) {
            if (const auto* known = lookup(relays_, step); known && known->get() == relay) relays_.erase(step);
          }};
}

StepPlace StepRelays::locate(const StepId& step) {
  if (!gate_.is_paused()) return store_.read([&] { return locate_step(store_, step); });
  gate_.between_steps([this, step] {
    if (const auto* relay = lookup(relays_, step)) std::shared_ptr(*relay)->look_for_pod();
  });
  return {.state = StepPlace::State::NotYet};
}

void StepRelays::attach(const http::ExchangePtr& exchange, const StepId& step) {
  exchange->upgrade(step_protocol, [this, step](http::DuplexPtr client) { start(step, std::move(client)); });
}

void StepRelays::start(const StepId& step, http::DuplexPtr client) {
  if (is_closed_) return;
  forsaken_.erase(step);
  const auto relay = std::make_shared<StepRelay>(context_, hooks_, step, std::move(client));
  if (const auto earlier = std::exchange(relays_[step], relay)) earlier->close();
  relay->start();
}

void StepRelays::write(std::function<void()> work, std::function<void()> then) {
  writes_.push_back({.work = std::move(work), .then = std::move(then)});
  request_step_();
}

void StepRelays::carry_out_writes() {
  carried_out_ = writes_.size();
  // More may come while the step pauses.
  for (const Write& each : std::vector(writes_)) store_.write("scheduler", each.work);
}

void StepRelays::committed(const std::set<std::string>& changed_uids) {
  const auto end = writes_.begin() + static_cast<std::ptrdiff_t>(std::exchange(carried_out_, 0));
  const std::vector<Write> done(writes_.begin(), end);
  writes_.erase(writes_.begin(), end);
  for (const Write& each : done) each.then();

  std::vector<std::shared_ptr<StepRelay>> concerned;
  for (const std::string& uid : changed_uids) {
    for (auto next = relays_.lower_bound({uid}); next != relays_.end() && next->first.workload_uid == uid; ++next)
      concerned.push_back(next->second);
  }
  for (const auto& relay : concerned) relay->look_for_pod();
  send_signals();
  watch_open_steps();
}

void StepRelays::send_signals() {
  try {
    for (const StepSignal& order : scheduler_.take_step_signals()) {
      for (const StepId& step : store_.read([&] { return steps_to_signal(store_, order.workload_uid, order.group); })) {
        signals_[step].push_back(order.signal);
        if (const auto* relay = lookup(relays_, step)) (*relay)->pass_signals();
      }
    }
  } catch (const Error& error) {
    log_warning(error.what());
  }
}

void StepRelays::watch_open_steps() {
  if (is_watching_ || is_closed_) return;
  try {
    if (!store_.read([this] { return has_open_steps(store_); })) return;
  } catch (const Error& error) {
    return log_warning(error.what());
  }
  is_watching_ = true;
  timer_.expires_after(std::chrono::seconds(10));
  timer_.async_wait([this](boost::system::error_code error) {
    is_watching_ = false;
    if (error || is_closed_) return;
    gate_.between_steps([this] {
      hang_up_forsaken_steps();
      watch_open_steps();
    });
  });
}

/// Its client may have died while no server ran, or before it ever attached.
void StepRelays::hang_up_forsaken_steps() {
  const std::set<StepId> earlier = std::exchange(forsaken_, {});
  try {
    for (const StepId& step : store_.read([this] { return steps_that_need_a_client(store_); })) {
      if (relays_.contains(step)) continue;
      earlier.contains(step) ? start(step, nullptr) : void(forsaken_.insert(step));
    }
  } catch (const Error& error) {
    log_warning(error.what());
  }
}

void StepRelays::close() {
  is_closed_ = true;
  timer_.cancel();
  for (const auto& [step, relay] : std::exchange(relays_, {})) relay->close();
}

}  // namespace berth::api
