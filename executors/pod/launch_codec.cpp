#include "executors/pod/launch_codec.h"

#include <nlohmann/json.hpp>

#include "base/optional_json.h"

template <>
struct nlohmann::adl_serializer<std::chrono::system_clock::time_point> {
  using Clock = std::chrono::system_clock;
  static void to_json(json& out, Clock::time_point time) { out = time.time_since_epoch().count(); }
  static void from_json(const json& in, Clock::time_point& time) {
    time = Clock::time_point(Clock::duration(in.get<Clock::rep>()));
  }
};

namespace berth {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Account, name, uid, gid, home, shell)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Program, name, role, image, command, directory, environment)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Launch, user, node, programs, base_environment, environment_file, grace_seconds,
                                   script, output_file, error_file, memory_limit_bytes, cpu_millis, memory_bytes,
                                   cpuset, umask, limits, deadline, all_devices)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Survey::Task, node, cpu_millis, memory_bytes, all_devices, deadline)

namespace local {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CgroupParents, memory, cpuset)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Orders, folder, scratch_folder, launch, cgroups, log_limit_bytes, own_user)

std::string encode(const Orders& orders) {
  std::string bytes;
  nlohmann::json::to_cbor(orders, bytes);
  return bytes;
}

Orders decode(const std::string& bytes) { return nlohmann::json::from_cbor(bytes); }

std::string encode_share(const Launch& pod) {
  const Survey::Task share{.node = pod.node,
                           .cpu_millis = pod.cpu_millis,
                           .memory_bytes = pod.memory_bytes,
                           .all_devices = pod.all_devices,
                           .deadline = pod.deadline};
  return nlohmann::json(share).dump();
}

Survey::Task decode_share(const std::string& bytes) {
  const auto share = nlohmann::json::parse(bytes, nullptr, false);
  return share.is_discarded() ? Survey::Task() : share.get<Survey::Task>();
}

}  // namespace local
}  // namespace berth
