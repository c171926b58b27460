#include "executors/pod/launch_codec.h"

#include <nlohmann/json.hpp>

#include "base/public_json.h"
#include "base/vocabulary.h"

namespace berth {

namespace base {
BOOST_DESCRIBE_STRUCT(Account, (), (name, uid, gid, home, shell))
}
BOOST_DESCRIBE_STRUCT(Program, (), (name, role, image, command, directory, environment, arguments, mounts, pull))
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

BOOST_DESCRIBE_STRUCT(Container, (), (number, program, overrides, gpus, grace_seconds, limits, steps))
BOOST_DESCRIBE_STRUCT(InitOrders, (), (container, environment, umask, out_of_memory_rank))

namespace {

/// Unlike JSON's text, it takes any bytes.
std::string as_cbor(const Json& tree) {
  std::string bytes;
  Json::to_cbor(tree, bytes);
  return bytes;
}

}  // namespace

std::string encode(const InitOrders& orders) { return as_cbor(to_tree(orders)); }

InitOrders decode_init_orders(const std::string& bytes) { return from_tree<InitOrders>(Json::from_cbor(bytes)); }

std::string encode(const Container& container) { return to_tree(container).dump(); }

Container decode_container(const std::string& text) { return from_tree<Container>(Json::parse(text)); }

std::string encode(const Orders& orders) { return as_cbor(to_tree(orders)); }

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
