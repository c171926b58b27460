#pragma once

// Whoever can write the database can have its server run anything, so its files and folders are checked.

#include <berth/server.h>

namespace berth::api {

/// Whether other users are meant to reach the server: it runs as root, and was started on purpose.
bool is_shared(const ServerOptions& options);

/// In words, if this is root, and a folder further up is open to others.
std::optional<std::string> risk_above(const std::string& database);

/// Leaves the database writable by the server alone, and readable by its auditors. Throws Error for a file with which
/// another user could make root run a job.
void protect_files(const std::string& database, const ServerOptions& options);

}  // namespace berth::api
