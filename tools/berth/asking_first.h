#pragma once

// Spares a command that reads a large database the loading of the whole site, which its server has in memory.

#include <berth/client.h>
#include <functional>

namespace berth::tools {

/// Reads the file, but asks the server at this address those questions that take the engine's state.
std::unique_ptr<Client> asking_server_first(const std::string& address, std::function<Client&()> file);

}  // namespace berth::tools
