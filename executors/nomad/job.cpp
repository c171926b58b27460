#include "executors/nomad/job.h"

#include <boost/algorithm/string.hpp>

#include "base/account.h"
#include "base/text.h"
#include "executors/pod/pod_script.h"
#include "executors/pod/rules.h"
#include "http/secrets.h"

namespace berth::nomad {
namespace {

constexpr std::int64_t nanoseconds_a_second = 1'000'000'000;
constexpr std::int64_t nanoseconds_a_day = nanoseconds_a_second * 86400;
constexpr std::int64_t longest_grace_seconds = std::int64_t{365} * 86400;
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
    const std::string name = cat("BERTH_PART_", start / longest_variable_bytes);
    variables[name] = packed.substr(start, longest_variable_bytes);
    names += " $" + name;
  }
  return formatted("eval \"$(printf %s{} | base64 -d || echo exit 127)\"", names);
}

/// Rounded down, so that Nomad has room wherever berth does.
Json resources_of(const Launch& pod, const Client& client) {
  const auto mhz = static_cast<std::int64_t>(static_cast<double>(pod.cpu_millis) * client.mhz_per_core / 1000);
  const std::int64_t megabytes = std::max<std::int64_t>(10, pod.memory_bytes >> 20U);
  Json resources{{"CPU", std::max<std::int64_t>(1, mhz - 1)}, {"MemoryMB", megabytes}};
  if (pod.memory_limit_bytes >> 20U > megabytes) resources["MemoryMaxMB"] = pod.memory_limit_bytes >> 20U;
  if (!pod.devices.empty()) resources["Devices"] = gpu_requests(pod.devices, client);
  return resources;
}

/// Nomad's driver brings the image, and mounts nothing of the node's.
Launch as_seen_in_docker(Launch pod) {
  for (Program& program : pod.programs) {
    if (program.command.empty())
      cannot_run(
          formatted("container {} has no command, and Nomad's docker driver takes none from an image", program.name));
    program.image.clear();
    if (!pod.needs_images) continue;
    for (const Mount& mount : program.mounts) {
      if (mount.target != program.directory) cannot_run("--mount does not work with Nomad's docker driver");
      pod.fallback_directory = ".";
    }
  }
  return pod;
}

Json task_of(const Launch& pod, const Client& client, const std::string& driver,
             std::optional<std::string> berth_program) {
  const bool on_the_host = driver == "raw_exec";
  Json task{
      {"Name", "main"},
      {"Driver", driver},
      {"KillSignal", "SIGTERM"},
      {"KillTimeout", std::clamp<std::int64_t>(pod.grace_seconds, 0, longest_grace_seconds) * nanoseconds_a_second + 1},
      {"LogConfig", {{"MaxFiles", 10}, {"MaxFileSizeMB", 10}}},
      {"Resources", resources_of(pod, client)}};
  const std::string command = pack_into_variables(
      pod::pod_script(on_the_host ? pod : as_seen_in_docker(pod),
                      {.as_root = on_the_host, .berth_program = std::move(berth_program), .is_in_image = !on_the_host}),
      task["Env"]);
  if (on_the_host) {
    task["Config"] = {{"command", "/bin/sh"}, {"args", Json::array({"-c", command})}};
    return task;
  }
  const std::string& image = pod.programs.front().image;
  if (pod.programs.size() > 1 || image.empty() || image.find_first_of("${") != std::string::npos) {
    cannot_run(formatted("with the driver {}, a pod needs exactly one container, and an image for it", driver));
  }
  const auto account = find_account(pod.user);
  if (!account) cannot_run("the server's machine has no user " + pod.user);
  task["User"] = formatted("{}:{}", account->uid, account->gid);
  task["Config"] = {
      {"image", image}, {"entrypoint", Json::array({"/bin/sh", "-c", command})}, {"network_mode", "host"}};
  return task;
}

/// Only berth decides what runs again. The long LostAfter leaves it time to delete the job of a dead client, which
/// Nomad would otherwise start anew when that returns.
Json group_of(const std::string& name, Json task) {
  return {{"Name", name},
          {"Count", 1},
          {"EphemeralDisk", {{"SizeMB", 101}}},
          {"RestartPolicy", {{"Attempts", 0}, {"Mode", "fail"}}},
          {"ReschedulePolicy", {{"Attempts", 0}, {"Unlimited", false}}},
          {"Disconnect", {{"LostAfter", nanoseconds_a_day * 30}, {"Replace", false}, {"Reconcile", "keep_original"}}},
          {"Tasks", Json::array({std::move(task)})}};
}

Json request_for(const std::string& id, const char* type, const Client& client, Json group) {
  const Json job{
      {"ID", id},
      {"Type", type},
      {"Datacenters", Json::array({"*"})},
      {"NodePool", "all"},
      {"Constraints", Json::array({{{"LTarget", "${node.unique.id}"}, {"Operand", "="}, {"RTarget", client.id}}})},
      {"TaskGroups", Json::array({std::move(group)})}};
  return {{"EnforceIndex", true}, {"JobModifyIndex", 0}, {"Job", job}};
}

}  // namespace

Json gpu_requests(const std::vector<std::string>& ids, const Client& client) {
  std::map<std::string, std::vector<std::string>> by_model;
  for (const std::string& id : ids) {
    const auto model = client.gpu_models.find(id);
    if (model == client.gpu_models.end()) cannot_run(formatted("node {} has lost the GPU {}", client.machine.name, id));
    by_model[model->second].push_back(id);
  }
  Json requests = Json::array();
  for (const auto& [model, own] : by_model) {
    const Json by_id{{"LTarget", "${device.ids}"}, {"Operand", "set_contains"}, {"RTarget", boost::join(own, ",")}};
    requests.push_back({{"Name", "nvidia/gpu/" + model}, {"Count", own.size()}, {"Constraints", Json::array({by_id})}});
  }
  return requests;
}

Json errand_registration(const std::string& id, const std::string& user, const Client& client,
                         const std::string& command) {
  const Launch errand{.user = user, .programs = {{.command = {"sh", "-c", command}}}, .grace_seconds = 0};
  return request_for(id, "batch", client, group_of("errand", task_of(errand, client, "raw_exec", std::nullopt)));
}

Json registration(Launch pod, const Cluster& cluster, const std::string& driver, const std::string& berth_program) {
  const Client* client = cluster.client(pod.node);
  if (!client) cannot_run(formatted("node {} is not a client of Nomad", pod.node));
  pod::check_runnable(pod);
  for (Program& program : pod.programs) add_addresses(program, cluster);
  // Nomad may destroy a finished allocation's logs at once, and soon forgets its job. But a service's task that waits a
  // year for its restart has not finished, so both stay until berth has read them and deleted the job.
  Json group = group_of(group_name(pod), task_of(pod, *client, driver, berth_program));
  constexpr std::int64_t year = nanoseconds_a_day * 365;
  constexpr int restarts = 20;  // Each restart of the agent uses one.
  group["RestartPolicy"] = {{"Attempts", restarts}, {"Delay", year}, {"Interval", restarts * year}, {"Mode", "fail"}};
  group["Update"] = {{"MaxParallel", 0}, {"ProgressDeadline", 0}};
  Json request = request_for(job_id(pod.id), "service", *client, std::move(group));
  request["Job"]["Meta"] = {{"berth_workload", formatted("{}/{}", pod.workload.space, pod.workload.name)}};
  return request;
}

}  // namespace berth::nomad
