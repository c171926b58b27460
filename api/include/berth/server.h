#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "berth/executor.h"

namespace berth {

struct ServerOptions {
  std::string database;

  /// The path of the Unix socket, which only this user can open. Empty means beside the database.
  std::string socket;

  /// Null if an outside launcher reads the pods and reports.
  Executor* executor = nullptr;

  /// Makes it a background server: it exits after this long without work, and gives way to any other server.
  std::optional<std::chrono::milliseconds> exit_when_idle;
};

/// Owns the database, runs cycles when something changes or a deadline comes, and answers clients. Logs to stderr.
/// Returns on SIGTERM or SIGINT, and leaves the pods running. Throws Error if it cannot start.
void serve(const ServerOptions& options);

/// The folder beside the database for its socket, its pods and a background server's log. Creates it.
std::string state_folder(const std::string& database);

}  // namespace berth
