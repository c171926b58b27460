#pragma once

// The lane File.

#include <deque>

#include "api/server/state_lender.h"
#include "api/server/workers.h"

namespace berth::api {

/// Threads with connections of their own, so that a long query never holds up a cycle. No user gets more than a few
/// of them, so that it holds up nobody else's query either.
class Readers {
 public:
  /// Opens the connection if need be, and so may throw.
  using Open = std::function<SiteStore&()>;

  Readers(boost::asio::io_context& home, SiteStore& owner)
      : lender_(owner), path_(owner.file().path()), workers_(home, threads) {}

  /// As Workers::run().
  void run(const std::string& user, std::function<void(const Open&)> work, std::function<void()> done);
  /// The same, for work that needs a state and a file that agree: it gets the lender's copy.
  void run_on_copy(const std::string& user, std::function<void(const Open&)> work, std::function<void()> done);
  /// Call after each step.
  void tidy_up();

 private:
  static constexpr std::size_t threads = 8;
  static constexpr std::size_t most_for_a_user = 2;

  using Connection = std::shared_ptr<std::optional<SiteStore>>;

  struct Query {
    std::function<void(const Open&)> work;
    std::function<void()> done;
  };

  struct User {
    std::size_t running = 0;
    std::deque<Query> waiting;
  };

  void start_next();
  void start(const std::string& user, Query query);

  StateLender lender_;
  std::string path_;
  ByName<User> users_;
  std::deque<std::string> turns_;  ///< A user is here once for each query that could start on a free thread.
  std::size_t running_ = 0;
  std::vector<Connection> idle_;  ///< The last is taken first, since its statements are prepared.
  Workers workers_;
};

}  // namespace berth::api
