#include "executors/pod/launch_codec.h"

#include <nlohmann/json.hpp>

#include "base/described_json.h"
#include "base/vocabulary.h"

namespace berth {

namespace base {
BOOST_DESCRIBE_STRUCT(Account, (), (name, uid, gid, home, shell))
}
BOOST_DESCRIBE_STRUCT(Program, (), (name, role, image, command, directory, environment))
BOOST_DESCRIBE_STRUCT(Launch, (),
                      (user, node, programs, base_environment, environment_file, grace_seconds, script, output_file,
                       error_file, memory_limit_bytes, cpu_millis, memory_bytes, cpuset, umask, limits, deadline,
                       all_devices, devices, cpu_limit_millis, guarded_resources, file_variables, interaction,
                       input_file, truncates_output, fallback_directory))
BOOST_DESCRIBE_STRUCT(Survey::Task, (), (node, cpu_millis, memory_bytes, all_devices, deadline))

namespace pod {

BOOST_DESCRIBE_STRUCT(CgroupParents, (), (unified, folders))
BOOST_DESCRIBE_STRUCT(Orders, (),
                      (folder, scratch_folder, launch, cgroups, log_limit_bytes, own_user, most_processes, own_path,
                       berth_program))

std::string encode(const Orders& orders) {
  std::string bytes;
  Json::to_cbor(to_tree(orders), bytes);
  return bytes;
}

Orders decode(const std::string& bytes) { return from_tree<Orders>(Json::from_cbor(bytes)); }

std::string encode_share(const Launch& pod) {
  const Survey::Task share{.node = pod.node,
                           .cpu_millis = pod.cpu_millis,
                           .memory_bytes = pod.memory_bytes,
                           .all_devices = pod.all_devices,
                           .deadline = pod.deadline};
  return to_tree(share).dump();
}

Survey::Task decode_share(const std::string& bytes) {
  const auto share = Json::parse(bytes, nullptr, false);
  return share.is_discarded() ? Survey::Task() : from_tree<Survey::Task>(share);
}

}  // namespace pod
}  // namespace berth
