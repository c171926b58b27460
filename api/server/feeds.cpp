#include "api/server/feeds.h"

#include "base/log.h"

namespace berth::api {
namespace {

using Steady = std::chrono::steady_clock;

bool is_over(const Feed& feed) { return feed.ends_at && *feed.ends_at <= Steady::now(); }

}  // namespace

void Feeds::start(const http::ExchangePtr& exchange, Reply reply) {
  exchange->begin(std::move(reply.response),
                  [this, stream = Stream{.exchange = exchange, .feed = std::move(reply.feed)}] { pull(stream); });
}

void Feeds::pull(const Stream& stream) {
  if (closed_) return;
  // Each time anew, so that a revoked token or grant ends the stream.
  authenticator_.identify(stream.exchange, {.known = [this, stream](const Caller& caller) { pull_for(caller, stream); },
                                            .refused = [](const Error&) {}});
}

void Feeds::pull_for(const Caller& caller, const Stream& stream) {
  if (closed_ || caller.access.role == Role::None) return;
  if (stream.feed->known_commit) name_changes(*stream.feed);
  const auto part = std::make_shared<std::optional<Feed::Part>>();
  const auto read = [part, feed = stream.feed, caller](const Readers::Open& open) {
    try {
      SiteStore& store = open();
      *part = store.read([&] { return feed->next(store, caller); });
    } catch (const std::exception& error) {
      log_warning(formatted("a stream was cut: {}", error.what()));
      part->reset();
    }
  };
  readers_.run(caller.access.user, read, [this, stream, part, seen = commits_] {
    if (!*part) return;
    stream.exchange->send((*part)->text,
                          [this, stream, seen, is_last = (*part)->is_last, has_more = (*part)->has_more] {
                            if (is_last || (!has_more && is_over(*stream.feed))) return stream.exchange->end();
                            has_more || seen != commits_ ? pull(stream) : park(stream);
                          });
  });
}

void Feeds::name_changes(Feed& feed) const {
  const std::int64_t known = std::exchange(feed.known_commit, commits_).value();
  if (known < forgotten_commit_) return feed.changed_uids.reset();
  feed.changed_uids.emplace();
  for (auto next = changes_.rbegin(); next != changes_.rend() && next->first > known; ++next)
    feed.changed_uids->insert(next->second);
}

void Feeds::park(const Stream& stream) {
  if (closed_ || stream.exchange->abandoned()) return;
  parked_.push_back(stream);
  if (std::has_single_bit(parked_.size())) drop_abandoned();
  if (stream.feed->polls || stream.feed->ends_at) set_timer();
}

void Feeds::set_timer() {
  const auto next_poll = Steady::now() + std::chrono::milliseconds(100);
  auto due = Steady::time_point::max();
  for (const auto& [exchange, feed] : parked_)
    due = std::min(due, feed->polls ? next_poll : feed->ends_at.value_or(due));
  if (due >= timer_due_.value_or(Steady::time_point::max())) return;
  timer_.expires_at(timer_due_.emplace(due));
  timer_.async_wait([this](boost::system::error_code error) {
    if (error) return;
    timer_due_.reset();
    resume([](const Feed& feed) { return feed.polls || is_over(feed); });
    set_timer();
  });
}

void Feeds::resume(const std::function<bool(const Feed&)>& is_due) {
  for (Stream& stream : std::exchange(parked_, {})) {
    is_due(*stream.feed) ? pull(stream) : parked_.push_back(std::move(stream));
  }
}

void Feeds::wake(const std::set<std::string>& changed_uids) {
  constexpr std::size_t most_kept = 50'000;
  ++commits_;
  for (const std::string& uid : changed_uids) changes_.emplace_back(commits_, uid);
  for (; changes_.size() > most_kept; changes_.pop_front()) forgotten_commit_ = changes_.front().first;
  resume([&](const Feed& feed) { return feed.workload_uid.empty() || changed_uids.contains(feed.workload_uid); });
}

void Feeds::drop_abandoned() {
  std::erase_if(parked_, [](const Stream& stream) { return stream.exchange->abandoned(); });
}

void Feeds::close() {
  closed_ = true;
  parked_.clear();
  timer_.cancel();
}

}  // namespace berth::api
