#pragma once

// Getting a file from the background server that has it, which makes way for anybody who asks.

#include "api/transaction/site_store.h"

namespace berth::api {

/// A file of an older format cannot be migrated under its server.
std::unique_ptr<SiteStore> open_store(const std::string& path);

/// Takes the lock for a server at this address. A background server takes it from nobody.
void take_over(SiteStore& store, const std::string& address, bool is_background);

}  // namespace berth::api
