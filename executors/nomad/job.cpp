#include "executors/nomad/job.h"

#include <berth/account.h>

#include <boost/algorithm/string.hpp>

#include "executors/nomad/pod_script.h"
#include "http/secrets.h"

namespace berth::nomad {
namespace {

constexpr std::int64_t nanoseconds_a_second = 1'000'000'000;
constexpr std::size_t longest_variable_bytes = 100'000;

[[noreturn]] void cannot_run(const std::string& why) { throw Error(Error::Code::Invalid, why); }

void add_addresses(Program& program, const Cluster& cluster) {
  const auto nodes = program.environment.find("BERTH_NODES");
  if (nodes == program.environment.end()) return;
  std::vector<std::string> ranks;
  for (std::string& rank : boost::split(ranks, nodes->second, boost::is_any_of(","))) {
    const Client* client = cluster.client(rank);
    rank = client ? client->address : "";
  }
  if (std::string all = boost::join(ranks, ","); all.size() <= longest_variable_bytes)
    program.environment["BERTH_ADDRESSES"] = std::move(all);
}

/// Nomad expands ${…} in arguments and in variables, each by its own rules. Base64 passes both untouched.
std::string pack_into_variables(const std::string& script, Json& variables) {
  const std::string packed = http::base64(script);
  std::string names;
  for (std::size_t start = 0; start < packed.size(); start += longest_variable_bytes) {
    const std::string name = "BERTH_PART_" + std::to_string(start / longest_variable_bytes);
    variables[name] = packed.substr(start, longest_variable_bytes);
    names += " $" + name;
  }
  return "eval \"$(printf %s" + names + " | base64 -d || echo exit 127)\"";
}

/// Rounded down, so that Nomad has room wherever berth does.
Json resources_of(const Launch& pod, const Client& client) {
  const auto mhz = static_cast<std::int64_t>(static_cast<double>(pod.cpu_millis) * client.mhz_per_core / 1000);
  const std::int64_t megabytes = std::max<std::int64_t>(10, pod.memory_bytes >> 20U);
  Json resources{{"CPU", std::max<std::int64_t>(1, mhz - 1)}, {"MemoryMB", megabytes}};
  if (pod.memory_limit_bytes >> 20U > megabytes) resources["MemoryMaxMB"] = pod.memory_limit_bytes >> 20U;
  if (pod.devices.empty()) return resources;
  const Json by_id{
      {"LTarget", "${device.ids}"}, {"Operand", "set_contains"}, {"RTarget", boost::join(pod.devices, ",")}};
  resources["Devices"].push_back(
      {{"Name", "nvidia/gpu"}, {"Count", pod.devices.size()}, {"Constraints", Json::array({by_id})}});
  return resources;
}

Json task_of(const Launch& pod, const Client& client, const std::string& driver) {
  const bool on_the_host = driver == "raw_exec";
  Json task{{"Name", "main"},
            {"Driver", driver},
            {"KillSignal", "SIGTERM"},
            {"KillTimeout", std::clamp<std::int64_t>(pod.grace_seconds, 0, 3000) * nanoseconds_a_second + 1},
            {"LogConfig", {{"MaxFiles", 10}, {"MaxFileSizeMB", 10}}},
            {"Resources", resources_of(pod, client)}};
  const std::string command = pack_into_variables(pod_script(pod, on_the_host), task["Env"]);
  if (on_the_host) {
    task["Config"] = {{"command", "/bin/sh"}, {"args", Json::array({"-c", command})}};
    return task;
  }
  const std::string& image = pod.programs.front().image;
  if (pod.programs.size() > 1 || image.empty() || image.find_first_of("${") != std::string::npos) {
    cannot_run("with the driver " + driver + ", a pod needs exactly one container, and an image for it");
  }
  const auto account = find_account(pod.user);
  if (!account) cannot_run("the server's machine has no user " + pod.user);
  task["User"] = std::to_string(account->uid) + ":" + std::to_string(account->gid);
  task["Config"] = {
      {"image", image}, {"entrypoint", Json::array({"/bin/sh", "-c", command})}, {"network_mode", "host"}};
  return task;
}

}  // namespace

Json registration(Launch pod, const Cluster& cluster, const std::string& driver) {
  const Client* client = cluster.client(pod.node);
  if (!client) cannot_run("node " + pod.node + " is not a client of Nomad");
  if (pod.programs.empty()) cannot_run("the pod has no container");
  for (Program& program : pod.programs) {
    if (program.command.empty()) cannot_run("container " + program.name + " has no command");
    add_addresses(program, cluster);
  }
  // Only berth decides what runs again. The long LostAfter leaves it time to delete the job of a dead client, which
  // Nomad would otherwise start anew when that returns.
  const Json group{
      {"Name", "pod"},
      {"Count", 1},
      {"EphemeralDisk", {{"SizeMB", 101}}},
      {"RestartPolicy", {{"Attempts", 0}, {"Mode", "fail"}}},
      {"ReschedulePolicy", {{"Attempts", 0}, {"Unlimited", false}}},
      {"Disconnect",
       {{"LostAfter", nanoseconds_a_second * 30 * 86400}, {"Replace", false}, {"Reconcile", "keep_original"}}},
      {"Tasks", Json::array({task_of(pod, *client, driver)})}};
  const Json job{
      {"ID", job_id(pod.id)},
      {"Type", "batch"},
      {"Datacenters", Json::array({"*"})},
      {"NodePool", "all"},
      {"Meta", {{"berth_workload", pod.workload.space + "/" + pod.workload.name}}},
      {"Constraints", Json::array({{{"LTarget", "${node.unique.id}"}, {"Operand", "="}, {"RTarget", client->id}}})},
      {"TaskGroups", Json::array({group})}};
  return {{"EnforceIndex", true}, {"JobModifyIndex", 0}, {"Job", job}};
}

}  // namespace berth::nomad
