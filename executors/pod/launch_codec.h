#pragma once

// What passes between a server and a supervisor, which may be of different releases.

#include <berth/executor.h>

#include "base/account.h"
#include "executors/pod/cgroups.h"
#include "executors/pod/container.h"

namespace berth::pod {

/// What a supervisor is handed.
struct Orders {
  std::string folder;
  std::string scratch_folder;
  Launch launch;
  CgroupParents cgroups;
  std::int64_t log_limit_bytes = 0;
  Account own_user;
  std::int64_t most_processes = 0;
  std::string own_path;  ///< The server's PATH.
  std::string berth_program;
};

std::string encode(const Orders& orders);
Orders decode(const std::string& bytes);

std::string encode(const InitOrders& orders);
InitOrders decode_init_orders(const std::string& bytes);

/// As text, for the script of a pod.
std::string encode(const Container& container);
Container decode_container(const std::string& text);

/// The parts of a launch that a Survey gives back. Bytes that were cut short read as a task that takes nothing.
std::string encode_share(const Launch& pod);
Survey::Task decode_share(const std::string& bytes);

}  // namespace berth::pod
