#pragma once

// The admission checks whose verdict a program is to give. The server runs those beside the scheduler.

#include <berth/requests.h>

#include "api/transaction/site_store.h"

namespace berth::api {

/// A check whose verdict a program is to give, for one reservation.
struct CheckTask {
  struct Key {
    engine::WorkloadId workload{};
    int attempt = 0;
    std::string check;

    auto operator<=>(const Key&) const = default;
  };

  Key key;
  Name workload;
  std::string submitted_by;
  std::string option;
  std::vector<std::string> command;
  Duration timeout{};
  int retries = 0;
};

/// All that are Pending, the oldest workload first. Call inside a transaction.
std::vector<CheckTask> pending_check_tasks(SiteStore& store);
bool is_pending(SiteStore& store, const CheckTask::Key& key);

}  // namespace berth::api
