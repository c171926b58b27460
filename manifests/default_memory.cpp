#include "manifests/default_memory.h"

#include <nlohmann/json.hpp>

#include "engine/model/requests.h"
#include "manifests/job_annotations.h"
#include "manifests/workload.h"

namespace berth::manifests {

using namespace engine;

namespace {

bool lacks_memory(const PodSet& pod_set) {
  const PodTemplate& pod = pod_set.pod;
  const auto has_limit = [](const ResourceNeeds& needs) { return to_amounts(needs.limits)["memory"] > 0; };
  Amounts asked = to_amounts(raw_request(pod));
  return asked["cpu"] > 0 && asked["memory"] == 0 && !has_limit(pod.resources) &&
         std::ranges::none_of(pod.containers, has_limit, &Container::resources);
}

}  // namespace

std::optional<Quantity> memory_per_cpu_of(const Definition& definition) {
  const std::string* noted = lookup(definition.annotations, annotation::memory_per_cpu);
  return noted ? Quantity::parse(*noted) : std::nullopt;
}

bool lacks_memory(const Definition& definition) {
  return std::ranges::any_of(definition.pod_sets, [](const PodSet& pod_set) { return lacks_memory(pod_set); });
}

std::shared_ptr<const WrittenDefinition> with_default_memory(const WrittenDefinition& written, const Quantity& per_cpu,
                                                             const Objects& objects) {
  Json document = Json::parse(written.document);
  document["annotations"][annotation::memory_per_cpu] = per_cpu.text();
  for (std::size_t i = 0; i < written.definition.pod_sets.size(); ++i) {
    const PodSet& pod_set = written.definition.pod_sets[i];
    if (!lacks_memory(pod_set)) continue;
    const Amount millicores = to_amounts(request_on_site(written.definition, i, objects))["cpu"];
    const std::string memory =
        format_amount("memory", saturate(WideAmount{per_cpu.amount("memory")} * millicores / 1000));
    const bool has_one_container = pod_set.pod.containers.size() == 1 && pod_set.pod.init_containers.empty();
    Json& pod = document["podSets"][i]["template"]["spec"];
    Json& resources = (has_one_container ? pod["containers"][0] : pod)["resources"];
    resources["requests"]["memory"] = resources["limits"]["memory"] = memory;
  }
  return written_definition(document);
}

}  // namespace berth::manifests
