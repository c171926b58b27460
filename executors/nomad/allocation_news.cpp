#include "executors/nomad/allocation_news.h"

namespace berth::nomad {

AllocationNews::AllocationNews(const Api& api, std::function<void()> ring)
    : api_(api), ring_(std::move(ring)), thread_([this](const std::stop_token& stop) { follow(stop); }) {}

AllocationNews::News AllocationNews::take() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(news_, {.is_live = news_.is_live, .index = news_.index});
}

void AllocationNews::follow(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    api_.follow_allocations([this](std::string_view line) { take_line(line); }, stop);
    std::unique_lock lock(mutex_);
    news_ = {};
    std::condition_variable_any().wait_for(lock, stop, std::chrono::seconds(5), [] { return false; });
  }
}

void AllocationNews::take_line(std::string_view line) {
  const auto is_wanted = [](int /*depth*/, Json::parse_event_t event, const Json& parsed) {
    return event != Json::parse_event_t::key || parsed != "Payload";
  };
  const Json message = Json::parse(line, is_wanted, false);
  const Json& events = at(message, "/Events");
  {
    const std::scoped_lock lock(mutex_);
    news_.has_gap = news_.has_gap || !std::exchange(news_.is_live, true);
    news_.index = std::max(news_.index, number_at(message, "/Index"));
    for (const Json& event : events) news_.allocation_ids.insert(string_at(event, "/Key"));
  }
  if (!events.empty()) ring_();
}

}  // namespace berth::nomad
