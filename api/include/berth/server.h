#pragma once

// The server of `berth serve`, for a program that brings its own executor.

#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "berth/executor.h"

namespace berth {

struct ServerOptions {
  std::string database;

  /// The path of the Unix socket; empty means beside the database. Only root's is open to other users.
  std::string socket;

  /// Null if an outside launcher reads the pods and reports.
  Executor* executor = nullptr;

  /// Makes it a background server: it exits after this long without work, and gives way to any other server.
  std::optional<std::chrono::milliseconds> exit_when_idle;

  std::string listen;           ///< HOST:PORT. Empty means no TCP.
  std::string tls_certificate;  ///< PEM files.
  std::string tls_key;
  bool allow_plain_http = false;  ///< Beyond loopback too.

  /// How long a client may take to send a request, stay silent between two, or read nothing of an answer.
  std::chrono::milliseconds client_timeout = std::chrono::seconds(30);

  std::string audit_group;  ///< Its members may read the database, and no others.

  struct Backups {
    std::string folder;  ///< Empty means none.
    std::chrono::milliseconds every = std::chrono::hours(1);
    int keep = 5;
  } backups;

  /// Called once, when the server takes requests.
  std::function<void()> on_ready;

  /// The URL at which jobs on other machines find this server. Empty means that of `listen`.
  std::string advertise;
};

/// Owns the database, runs cycles when something changes or a deadline comes, and answers clients. Logs to stderr.
/// Returns on SIGTERM or SIGINT, and leaves the pods running. Throws Error if it cannot start.
void serve(const ServerOptions& options);

/// The folder beside the database for its socket, its pods and a background server's log. Creates it. Throws Error if
/// this is root, and another user could change the site through the database or its folder.
std::string state_folder(const std::string& database);

}  // namespace berth
