#pragma once

// Watches and followed logs. A client that waits takes no thread, and is woken by commits.

#include <boost/asio/steady_timer.hpp>
#include <deque>

#include "api/server/authenticator.h"
#include "api/server/readers.h"
#include "api/server/routes.h"

namespace berth::api {

/// Sends the answers that come in parts, each as fast as its client reads.
class Feeds {
 public:
  Feeds(boost::asio::io_context& context, Readers& readers, Authenticator& authenticator)
      : readers_(readers), authenticator_(authenticator), timer_(context) {}

  void start(const http::ExchangePtr& exchange, Reply reply);

  /// Call after each commit.
  void wake(const std::set<std::string>& changed_uids);

  /// Each server begins with a higher number than the one before ended with.
  [[nodiscard]] std::int64_t latest_commit() const { return commits_; }

  void drop_abandoned();

  /// Cuts all off without their last part, which tells the clients to come back.
  void close();

 private:
  struct Stream {
    http::ExchangePtr exchange;
    std::shared_ptr<Feed> feed;
  };

  void pull(const Stream& stream);
  void pull_for(const Caller& caller, const Stream& stream);
  void park(const Stream& stream);
  void resume(const std::function<bool(const Feed&)>& is_due);
  void set_timer();
  void name_changes(Feed& feed) const;

  Readers& readers_;
  Authenticator& authenticator_;
  std::vector<Stream> parked_;
  std::int64_t commits_ = wall_time().time_since_epoch().count();
  std::deque<std::pair<std::int64_t, std::string>> changes_;  ///< The latest, as commit and uid.
  std::int64_t forgotten_commit_ = commits_;
  boost::asio::steady_timer timer_;
  std::optional<std::chrono::steady_clock::time_point> timer_due_;
  bool closed_ = false;
};

}  // namespace berth::api
