#include "executors/pod/write_order.h"

#include <sys/epoll.h>

#include <span>

namespace berth::pod {

void hold_one_write_at_a_time(int writing_end) {
  // The least size is one page, and in packet mode no second write joins the one that is in it.
  checked(fcntl(writing_end, F_SETPIPE_SZ, 1), "keep the output in order");
  checked(fcntl(writing_end, F_SETFL, O_DIRECT), "keep the output in order");
}

Arrivals::Arrivals(std::array<int, 2> reading_ends)
    : ready_(checked(epoll_create1(EPOLL_CLOEXEC), "watch the output")) {
  for (std::size_t stream = 0; stream < reading_ends.size(); ++stream) {
    epoll_event arrival{.events = EPOLLIN | EPOLLET, .data = {.u64 = stream}};
    checked(epoll_ctl(ready_.get(), EPOLL_CTL_ADD, reading_ends.at(stream), &arrival), "watch the output");
  }
}

std::vector<Arrivals::Arrival> Arrivals::take(int patience_ms) const {
  std::array<epoll_event, 2> events{};
  const int count = std::max(0, epoll_wait(ready_.get(), events.data(), events.size(), patience_ms));
  std::vector<Arrival> arrivals;
  for (const epoll_event& event : std::span(events).first(static_cast<std::size_t>(count)))
    arrivals.push_back({.stream = event.data.u64, .is_last = (event.events & EPOLLHUP) != 0});
  return arrivals;
}

void OrderFile::turn_to(std::size_t stream, const LogSizes& sizes) {
  constexpr std::int64_t most_turns = 4'000'000;
  if (std::exchange(stream_, stream) == stream || std::exchange(recorded_, sizes) == sizes || ++turns_ > most_turns)
    return;
  if (!file_) file_ = Descriptor(open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  // After a record that is cut short, no other could be read.
  if (!write_all(file_.get(), order_record(sizes))) turns_ = most_turns;
}

}  // namespace berth::pod
