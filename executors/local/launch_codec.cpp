#include "executors/local/launch_codec.h"

#include <nlohmann/json.hpp>

namespace berth {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Program, name, role, image, command, directory, environment)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Launch, user, programs, base_environment, environment_file, grace_seconds, script,
                                   output_file, error_file, memory_limit_bytes, cpuset)

namespace local {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CgroupParents, memory, cpuset)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Orders, folder, launch, cgroups, log_limit_bytes, own_user)

std::string encode(const Orders& orders) {
  std::string bytes;
  nlohmann::json::to_cbor(orders, bytes);
  return bytes;
}

Orders decode(const std::string& bytes) { return nlohmann::json::from_cbor(bytes); }

}  // namespace local
}  // namespace berth
