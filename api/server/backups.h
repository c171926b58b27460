#pragma once

// `serve --backup-dir`.

#include <berth/server.h>

#include <atomic>
#include <thread>

#include "base/time.h"

namespace berth::api {

/// Makes the scheduled copies on a thread of its own, for as long as the result lives. Throws Error for a bad folder.
std::jthread keep_backups(const std::string& database, const ServerOptions::Backups& schedule,
                          std::atomic<Time>& newest);

}  // namespace berth::api
