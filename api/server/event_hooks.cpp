#include "api/server/event_hooks.h"

#include "api/driver/hook_task.h"
#include "base/log.h"

namespace berth::api {

using engine::Hook;

namespace {

constexpr std::chrono::seconds longest_backoff(300);
/// A place that has only passed events of no interest is stored when a restart would have to pass this many again.
constexpr std::int64_t most_unstored_events = 1000;

}  // namespace

void EventHooks::store_places() {
  for (const auto& [name, courier] : couriers_) {
    if (courier.has_moved) store_place_of_hook(store_, name, courier.place);
  }
}

void EventHooks::follow() {
  const auto& hooks = store_.state().objects().hooks;
  std::erase_if(couriers_, [&](const auto& entry) {
    const Hook* hook = lookup(hooks, entry.first);
    return !hook || *hook != entry.second.hook;
  });
  for (const auto& [name, hook] : hooks) {
    const auto stored = hook.when == Hook::When::Event ? place_of_hook(store_, name) : std::nullopt;
    if (!stored) continue;
    const auto [entry, is_new] = couriers_.try_emplace(name);
    Courier& courier = entry->second;
    courier.hook = hook;
    if (is_new || stored->delivered_seq > courier.place.delivered_seq) courier.place = *stored;
    go_on(name, courier);
    courier.has_moved = std::exchange(courier.has_moved_in_step, false) ||
                        courier.place.delivered_seq > stored->delivered_seq + most_unstored_events;
  }
}

void EventHooks::go_on(const std::string& name, Courier& courier) {
  if ((courier.program && !courier.program->has_ended()) || courier.next_try > Steady::now()) return;
  courier.program.reset();
  courier.next_try.reset();
  EventSearch search = next_delivery(store_, name, courier.hook, courier.place.delivered_seq);
  courier.place.delivered_seq = search.passed_seq;
  if (search.has_more) request_step_();
  if (!search.found) return;
  const SiteProgram::Call call{.command = courier.hook.command,
                               .environment = std::move(search.found->variables),
                               .input = std::move(search.found->input),
                               .timeout = courier.hook.timeout};
  courier.program.emplace(
      context_, call, [this, name, seq = search.found->seq](const SiteProgram::End& end) { take_end(name, seq, end); });
}

void EventHooks::take_end(const std::string& name, std::int64_t seq, const SiteProgram::End& end) {
  Courier& courier = couriers_.at(name);
  HookPlace& place = courier.place;
  courier.has_moved = true;
  courier.has_moved_in_step = gate_.is_paused();
  request_step_();
  if (end.exit_code == 0) {
    place = {.delivered_seq = std::max(seq, place.delivered_seq)};
    return;
  }
  place.message = end.exit_code                 ? reason_in(end.output, *end.exit_code)
                  : end.why_not_started.empty() ? timeout_reason(courier.hook)
                                                : end.why_not_started;
  const auto pause = std::min(std::chrono::seconds(1 << std::min(place.failures++, 16)), longest_backoff);
  courier.next_try = Steady::now() + pause;
  log_warning(formatted("Event hook {} failed on event {}, and is tried again in {}: {}", name, seq,
                        format_duration(pause), place.message));
}

std::optional<EventHooks::Steady::time_point> EventHooks::next_try() const {
  std::optional<Steady::time_point> next;
  for (const auto& [name, courier] : couriers_) {
    if (courier.next_try) next = std::min(*courier.next_try, next.value_or(*courier.next_try));
  }
  return next;
}

bool EventHooks::is_busy() const {
  return std::ranges::any_of(
      couriers_, [](const auto& entry) { return entry.second.program && entry.second.place.failures == 0; });
}

}  // namespace berth::api
