#pragma once

#include "api/client/local_database.h"
#include "api/server/workers.h"

namespace berth::api {

/// Threads with connections of their own, so that a long query never holds up a cycle.
class Readers {
 public:
  /// Opens the thread's connection if need be, and so may throw.
  using Open = std::function<LocalDatabase&()>;

  Readers(boost::asio::io_context& home, std::string path) : path_(std::move(path)), workers_(home, 2) {}

  /// As Workers::run().
  void run(std::function<void(const Open&)> work, std::function<void()> done) {
    const Open open = [this]() -> LocalDatabase& {
      thread_local std::optional<LocalDatabase> database;
      return database ? *database : database.emplace(path_);
    };
    workers_.run([open, work = std::move(work)] { work(open); }, std::move(done));
  }

 private:
  std::string path_;
  Workers workers_;
};

}  // namespace berth::api
