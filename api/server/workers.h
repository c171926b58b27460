#pragma once

// Keeps slow work off the thread that schedules.

#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>
#include <functional>

namespace berth::api {

/// Threads for work that may take long, and so must not be done on the one that schedules.
class Workers {
 public:
  Workers(boost::asio::io_context& home, std::size_t threads) : home_(home), pool_(threads) {}

  /// Runs `work` on one of them, and then `done` on the server's own thread. Only that one ever destroys them, since
  /// they may own a connection.
  void run(std::function<void()> work, std::function<void()> done) {
    boost::asio::post(pool_, [this, work = std::move(work), done = std::move(done)]() mutable {
      work();
      boost::asio::post(home_, [kept = std::exchange(work, nullptr), then = std::exchange(done, nullptr)] { then(); });
    });
  }

 private:
  boost::asio::io_context& home_;
  boost::asio::thread_pool pool_;
};

}  // namespace berth::api
