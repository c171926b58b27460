#pragma once

#include <berth/executor.h>

#include "executors/local/cgroups.h"

namespace berth::local {

/// What a supervisor is handed.
struct Orders {
  std::string folder;
  Launch launch;
  CgroupParents cgroups;
  std::int64_t log_limit_bytes = 0;
  std::string own_user;
};

std::string encode(const Orders& orders);
Orders decode(const std::string& bytes);

}  // namespace berth::local
