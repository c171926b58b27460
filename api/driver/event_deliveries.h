#pragma once

// What an Event hook is to be told next. The server runs those hooks beside the scheduler.

#include <berth/executor.h>

#include "api/transaction/site_store.h"
#include "storage/hooks.h"

namespace berth::api {

using storage::HookPlace;

struct Delivery {
  std::int64_t seq = 0;
  Environment variables;
  std::string input;
};

struct EventSearch {
  std::optional<Delivery> found;
  std::int64_t passed_seq = 0;  ///< Up to this one, there is nothing for the hook.
  bool has_more = false;        ///< Nothing was found, but one search looks only so far.
};

// Call each inside a transaction.
EventSearch next_delivery(SiteStore& store, const std::string& name, const engine::Hook& hook, std::int64_t after_seq);
std::optional<HookPlace> place_of_hook(SiteStore& store, const std::string& name);
void store_place_of_hook(SiteStore& store, const std::string& name, const HookPlace& place);

}  // namespace berth::api
