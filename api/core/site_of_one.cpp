#include "api/core/site_of_one.h"

#include <sched.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include <nlohmann/json.hpp>

#include "api/core/operations.h"
#include "manifests/names.h"

namespace berth::api {

using manifests::Json;

namespace {

constexpr const char* marker = "berth/site-of-one";

std::string host_name() {
  utsname system{};
  uname(&system);
  const std::string name = lowercase(split(system.nodename, '.').front());
  return manifests::dns_label.accepts(name) ? name : "localhost";
}

Json machine_resources() {
  cpu_set_t cores;
  checked(sched_getaffinity(0, sizeof cores, &cores), "count the cores");
  struct sysinfo system {};
  checked(sysinfo(&system), "measure the memory");
  return {{"cpu", CPU_COUNT(&cores)}, {"memory", cat(system.totalram * system.mem_unit >> 20U, "Mi")}};
}

Json object(std::string_view kind, Json metadata, Json spec) {
  return {{"apiVersion", manifests::kueue_version},
          {"kind", kind},
          {"metadata", std::move(metadata)},
          {"spec", std::move(spec)}};
}

}  // namespace

void create_site_of_one(Core& core, const std::string& space) {
  const Json labels{{"berth/machine", "this"}};
  Json allocatable = machine_resources();
  Json group{{"flavors", Json::array({{{"name", "default"}}})}};
  for (const auto& resource : allocatable.items()) {
    group["coveredResources"].push_back(resource.key());
    group["flavors"][0]["resources"].push_back({{"name", resource.key()}, {"nominalQuota", resource.value()}});
  }
  allocatable["pods"] = 1000;

  const Json site = Json::array(
      {{{"apiVersion", "v1"},
        {"kind", "Node"},
        {"metadata", {{"name", host_name()}, {"labels", labels}}},
        {"status", {{"allocatable", allocatable}}}},
       object("Topology", {{"name", "machine"}}, {{"levels", Json::array({{{"nodeLabel", engine::hostname_label}}})}}),
       object("ResourceFlavor", {{"name", "default"}}, {{"nodeLabels", labels}, {"topologyName", "machine"}}),
       object("ClusterQueue", {{"name", "default"}, {"annotations", {{marker, "true"}}}},
              {{"namespaceSelector", Json::object()}, {"resourceGroups", Json::array({group})}}),
       object("LocalQueue", {{"name", "default"}}, {{"clusterQueue", "default"}})});
  const Apply request{{{"the site of one", Json{{"kind", "List"}, {"items", site}}.dump()}}, space};
  apply(core, manifests::read_manifests(request.files, manifests::Purpose::Apply, space), request);
}

bool is_site_of_one(Core& core) {
  const auto queue = storage::find_object(core.sql(), {engine::Kind::ClusterQueue, {"", "default"}});
  return queue && Json::parse(queue->document).contains(Json::json_pointer("/metadata/annotations") / marker) &&
         storage::count_objects(core.sql(), engine::Kind::Node) <= 1;
}

}  // namespace berth::api
