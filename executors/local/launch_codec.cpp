#include "executors/local/launch_codec.h"

#include <nlohmann/json.hpp>

namespace berth {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Program, name, role, image, command, directory, environment)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Launch, programs, base_environment, environment_file, grace_seconds)

namespace local {

std::string encode(const Launch& launch) {
  std::string bytes;
  nlohmann::json::to_cbor(launch, bytes);
  return bytes;
}

Launch decode(const std::string& bytes) { return nlohmann::json::from_cbor(bytes); }

}  // namespace local
}  // namespace berth
