// A program that has berth decide, and launches the work its own way. Usage: embed DATABASE

#include <berth/database.h>

#include <iostream>

// Room for two of the three jobs at a time. The site has no Node, so berth only keeps the quota.
constexpr const char* site = R"(
- {apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: any}}
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata: {name: farm}
  spec:
    namespaceSelector: {}
    resourceGroups:
    - coveredResources: [cpu]
      flavors: [{name: any, resources: [{name: cpu, nominalQuota: 8}]}]
- {apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: default}, spec: {clusterQueue: farm}}
)";

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  try {
    const auto database = berth::Database::open(argv[1]);
    database->apply({.files = {{"site", site}}});
    for (const char* name : {"intro", "chase", "finale"}) {
      database->submit({.name = {name}, .command = {"render", name}, .resources = {{"cpu", "4"}}});
    }

    while (database->cycle({}).reserved > 0) {
      std::cout << "batch:";
      for (const berth::WorkloadRecord& workload : database->workloads({})) {
        if (workload.state != "Admitted") continue;
        database->report({workload.name, berth::Report::Event::Started});
        std::cout << ' ' << workload.name.name;  // The real work would go here.
        database->report({workload.name, berth::Report::Event::Succeeded});
      }
      std::cout << '\n';
    }
    return 0;
  } catch (const berth::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
