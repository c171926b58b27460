#pragma once

// Manifests for the sites and jobs that scenarios and logs describe.

#include <nlohmann/json.hpp>

#include "manifests/manifest.h"

namespace berth::simulator {

inline Json object(engine::Kind kind, const std::string& name, Json spec = Json::object()) {
  return {{"apiVersion", manifests::api_version_of(kind)},
          {"kind", name_of(kind)},
          {"metadata", {{"name", name}}},
          {"spec", std::move(spec)}};
}

inline File list_file(Json items) {
  return {.name = "", .text = Json{{"kind", "List"}, {"items", std::move(items)}}.dump()};
}

/// Adds a ClusterQueue with this cpu quota, and a LocalQueue of the same name.
inline void add_queue(Json& items, const std::string& name, const std::string& flavor, Json quota, Json spec) {
  quota["name"] = "cpu";
  const Json offer{{"name", flavor}, {"resources", Json::array({quota})}};
  spec["namespaceSelector"] = Json::object();
  spec["resourceGroups"].push_back({{"coveredResources", Json::array({"cpu"})}, {"flavors", Json::array({offer})}});
  items.push_back(object(engine::Kind::ClusterQueue, name, std::move(spec)));
  items.push_back(object(engine::Kind::LocalQueue, name, {{"clusterQueue", name}}));
}

/// Pods that stop at once. `requests` is what each asks for beside cpu.
inline std::shared_ptr<const manifests::WrittenDefinition> gang_of(std::int64_t pods, const std::string& cpu,
                                                                   const Json& topology = nullptr,
                                                                   Json requests = Json::object()) {
  requests["cpu"] = cpu;
  const Json container{{"resources", {{"requests", requests}}}};
  const Json pod{{"containers", Json::array({container})}, {"terminationGracePeriodSeconds", 0}};
  const Json pod_set{{"count", pods}, {"template", {{"spec", pod}}}, {"topologyRequest", topology}};
  const std::vector<File> files{
      {.name = "", .text = object(engine::Kind::Workload, "job", {{"podSets", Json::array({pod_set})}}).dump()}};
  return manifests::read_manifests(files, manifests::Purpose::Apply, "default").items.at(0).workload->written;
}

}  // namespace berth::simulator
