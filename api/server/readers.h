#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>

#include "api/core/local_database.h"

namespace berth::api {

/// Threads with connections of their own, so that a long query never holds up a cycle.
class Readers {
 public:
  /// Opens the thread's connection if need be, and so may throw.
  using Open = std::function<LocalDatabase&()>;

  Readers(boost::asio::io_context& home, std::string path) : home_(home), path_(std::move(path)) {}

  /// Runs `work` on a reading thread, and then `done` on the server's own. Only that one ever destroys them, since
  /// they may own a connection.
  void run(std::function<void(const Open&)> work, std::function<void()> done) {
    boost::asio::post(pool_, [this, work = std::move(work), done = std::move(done)]() mutable {
      work([this]() -> LocalDatabase& {
        thread_local std::optional<LocalDatabase> database;
        return database ? *database : database.emplace(path_);
      });
      boost::asio::post(home_, [kept = std::exchange(work, nullptr), then = std::exchange(done, nullptr)] { then(); });
    });
  }

 private:
  boost::asio::io_context& home_;
  std::string path_;
  boost::asio::thread_pool pool_{2};
};

}  // namespace berth::api
