#include "api/operations/machine.h"

#include <berth/client.h>
#include <sched.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "base/descriptor.h"
#include "base/names.h"
#include "manifests/manifest.h"

namespace berth {
namespace api {

namespace {

/// The machine, or one NUMA node of it.
struct Part {
  std::string socket;
  std::vector<int> cores;
  std::int64_t memory_mib = 0;
  std::vector<std::string> gpus;
};

std::string host_name() {
  utsname system{};
  uname(&system);
  const std::string name = lowercase(split(system.nodename, '.').front()).substr(0, 50);
  return dns_label.accepts(name) ? name : "localhost";
}

std::string first_word_of(const std::string& path) {
  std::string word;
  std::ifstream(path) >> word;
  return word;
}

int numa_node_of_core(int core) {
  std::error_code none;
  for (const auto& entry : std::filesystem::directory_iterator(cat("/sys/devices/system/cpu/cpu", core), none)) {
    const std::string name = entry.path().filename();
    if (name.starts_with("node")) return static_cast<int>(parse_integer(name.substr(4)).value_or(0));
  }
  return 0;
}

std::int64_t memory_mib(std::optional<int> numa_node) {
  std::ifstream own(formatted("/sys/devices/system/node/node{}/meminfo", numa_node.value_or(-1)));
  std::string word;
  std::int64_t kib = 0;
  if (own >> word >> word >> word >> kib) return kib / 1024;
  struct sysinfo system {};
  checked(sysinfo(&system), "measure the memory");
  return static_cast<std::int64_t>(system.totalram * system.mem_unit >> 20U);
}

struct Gpu {
  std::string index;
  std::string uuid;
  int numa_node = -1;
};

std::vector<Gpu> list_gpus() {
  std::FILE* output = popen(
      "exec timeout -s KILL 30 nvidia-smi --query-gpu=index,uuid,pci.bus_id --format=csv,noheader 2>/dev/null", "re");
  if (!output) return {};
  const std::string text = read_all(fileno(output), "the list of GPUs");
  const int status = pclose(output);
  if (WIFSIGNALED(status)) throw Error(Error::Code::Unavailable, "nvidia-smi gave no list of the GPUs within 30 s");
  std::vector<Gpu> gpus;
  for (const std::string& line : split(status == 0 ? text : "", '\n')) {
    const auto fields = split(line, ',');
    if (fields.size() < 2 || !parse_integer(trim(fields.front()))) continue;
    // nvidia-smi pads the PCI domain to eight digits; the kernel has four.
    const std::string bus = lowercase(trim(fields.back()));
    const std::string numa = first_word_of(
        formatted("/sys/bus/pci/devices/{}/numa_node", bus.substr(std::max<std::size_t>(bus.size(), 12) - 12)));
    gpus.push_back({.index = std::string(trim(fields[0])),
                    .uuid = std::string(trim(fields[1])),
                    .numa_node = static_cast<int>(parse_integer(numa).value_or(-1))});
  }
  return gpus;
}

/// Those that CUDA_VISIBLE_DEVICES leaves to this process. As for CUDA, its list ends at an entry that names none.
std::vector<Gpu> visible_gpus() {
  std::vector<Gpu> all = list_gpus();
  const char* allowed = std::getenv("CUDA_VISIBLE_DEVICES");
  if (!allowed) return all;
  std::vector<Gpu> visible;
  for (const std::string& entry : split(allowed, ',')) {
    const std::string_view name = trim(entry);
    const auto found = std::ranges::find_if(all, [&](const Gpu& gpu) {
      return gpu.index == name || (name.starts_with("GPU-") && gpu.uuid.starts_with(name));
    });
    if (found == all.end()) break;
    visible.push_back(std::move(*found));
    all.erase(found);
  }
  return visible;
}

std::map<int, Part> find_parts(bool by_numa_node) {
  cpu_set_t allowed;
  checked(sched_getaffinity(0, sizeof allowed, &allowed), "count the cores");
  std::map<int, Part> parts;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &allowed)) parts[by_numa_node ? numa_node_of_core(core) : 0].cores.push_back(core);
  }
  for (auto& [number, part] : parts) {
    part.memory_mib = memory_mib(by_numa_node ? std::optional(number) : std::nullopt);
    const std::string package =
        first_word_of(formatted("/sys/devices/system/cpu/cpu{}/topology/physical_package_id", part.cores.front()));
    part.socket = cat("socket", std::max<std::int64_t>(0, parse_integer(package).value_or(0)));
  }
  for (auto& [index, uuid, numa_node] : visible_gpus()) {
    (parts.contains(numa_node) ? parts[numa_node] : parts.begin()->second).gpus.push_back(std::move(index));
  }
  return parts;
}

Json resources_of(const Part& part) {
  // With a quota for pods, even one that requests nothing gets the flavor.
  Json resources{{"pods", 1000}, {"cpu", part.cores.size()}, {"memory", cat(part.memory_mib, "Mi")}};
  if (!part.gpus.empty()) resources[gpu_resource] = part.gpus.size();
  return resources;
}

Json node_manifest(int number, const Part& part, bool by_numa_node) {
  Json metadata{{"name", host_name()}, {"labels", {{"berth/machine", "this"}}}};
  if (by_numa_node) {
    metadata["name"] = formatted("{}-numa{}", host_name(), number);
    metadata["labels"]["berth/socket"] = part.socket;
    metadata["annotations"] = {{"berth/cpuset", join(part.cores, ",")}};
  }
  if (!part.gpus.empty()) metadata["annotations"]["berth/devices"] = join(part.gpus, ",");

  return {{"apiVersion", "v1"},
          {"kind", "Node"},
          {"metadata", metadata},
          {"status", {{"allocatable", resources_of(part)}}}};
}

Json kueue_object(std::string_view kind, std::string_view name, Json spec) {
  return {{"apiVersion", manifests::kueue_version},
          {"kind", kind},
          {"metadata", {{"name", name}}},
          {"spec", std::move(spec)}};
}

Json queue_manifest(const Part& whole) {
  Json group{{"flavors", Json::array({{{"name", "default"}}})}};
  const Json resources = resources_of(whole);
  for (const auto& resource : resources.items()) {
    group["coveredResources"].push_back(resource.key());
    group["flavors"][0]["resources"].push_back({{"name", resource.key()}, {"nominalQuota", resource.value()}});
  }
  return kueue_object("ClusterQueue", "default",
                      {{"namespaceSelector", Json::object()},
                       {"queueingStrategy", "Backfill"},
                       {"resourceGroups", Json::array({group})}});
}

}  // namespace

Json describe_machine(MachineDetail detail) {
  const bool by_numa_node = detail == MachineDetail::NumaNodes;
  Json items = Json::array();
  Part whole;
  for (const auto& [number, part] : find_parts(by_numa_node)) {
    items.push_back(node_manifest(number, part, by_numa_node));
    whole.memory_mib += part.memory_mib;
    whole.cores.insert(whole.cores.end(), part.cores.begin(), part.cores.end());
    whole.gpus.insert(whole.gpus.end(), part.gpus.begin(), part.gpus.end());
  }
  Json levels = Json::array();
  if (by_numa_node) levels.push_back({{"nodeLabel", "berth/socket"}});
  levels.push_back({{"nodeLabel", engine::hostname_label}});
  items.push_back(kueue_object("Topology", "machine", {{"levels", levels}}));
  items.push_back(kueue_object("ResourceFlavor", "default",
                               {{"nodeLabels", {{"berth/machine", "this"}}}, {"topologyName", "machine"}}));
  items.push_back(queue_manifest(whole));
  if (!by_numa_node) items.back()["metadata"]["annotations"][site_of_one_marker] = "true";
  items.push_back(kueue_object("LocalQueue", "default", {{"clusterQueue", "default"}}));
  return items;
}

}  // namespace api

std::string machine_site() {
  return Json{{"apiVersion", "v1"}, {"kind", "List"}, {"items", api::describe_machine(api::MachineDetail::NumaNodes)}}
      .dump();
}

}  // namespace berth
