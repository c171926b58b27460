#pragma once

// `serve --backup-dir`.

#include <berth/server.h>

#include <thread>

namespace berth::api {

/// Makes the scheduled copies on a thread of its own, for as long as the result lives. Throws Error for a bad folder.
std::jthread keep_backups(const std::string& database, const ServerOptions::Backups& schedule);

}  // namespace berth::api
