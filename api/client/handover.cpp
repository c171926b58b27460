#include "api/client/handover.h"

#include <berth/client.h>
#include <berth/server.h>

#include <thread>

namespace berth::api {

std::unique_ptr<SiteStore> open_store(const std::string& path) {
  for (int tries = 0;; ++tries) {
    try {
      return std::make_unique<SiteStore>(path);
    } catch (const Error& error) {
      if (error.code() != Error::Code::Served || tries == 1000) throw;
      // It keeps its place if no server of this release would take it.
      state_folder(path);
      if (!ask_to_yield(server_of(path).value_or(""))) throw;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

void take_over(SiteStore& store, const std::string& address, bool is_background) {
  storage::WriteLock& lock = store.file().lock();
  for (int tries = 0;; ++tries) {
    try {
      return lock.serve(address);
    } catch (const Error& error) {
      if (error.code() != Error::Code::Served || is_background || tries == 1000) throw;
    }
    if (!ask_to_yield(lock.server().value_or(""))) return lock.serve(address);
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

}  // namespace berth::api
