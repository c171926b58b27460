#pragma once

// The way to the machine's own service, or a job's to its site. That is restarted now and then, so a call that it did
// not take is made again.

#include <berth/client.h>

#include <memory>

namespace berth::tools {

inline constexpr const char* service_socket = "/run/berth/socket";
inline constexpr const char* service_database = "/var/lib/berth/berth.db";

/// Whether this machine has such a service, up or down.
bool has_service();

/// After 15 s without the server, a call throws Error as Unreachable, saying that it is down.
std::unique_ptr<Client> riding_out_restarts(std::unique_ptr<Client> server);

}  // namespace berth::tools
