#pragma once

// The lane File.

#include "api/server/workers.h"
#include "api/transaction/site_store.h"

namespace berth::api {

/// Threads with connections of their own, so that a long query never holds up a cycle.
class Readers {
 public:
  /// Opens the thread's connection if need be, and so may throw.
  using Open = std::function<SiteStore&()>;

  Readers(boost::asio::io_context& home, std::string path) : path_(std::move(path)), workers_(home, 2) {}

  /// As Workers::run().
  void run(std::function<void(const Open&)> work, std::function<void()> done) {
    const Open open = [this]() -> SiteStore& {
      thread_local std::optional<SiteStore> store;
      return store ? *store : store.emplace(path_);
    };
    workers_.run([open, work = std::move(work)] { work(open); }, std::move(done));
  }

 private:
  std::string path_;
  Workers workers_;
};

}  // namespace berth::api
