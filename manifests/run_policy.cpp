#include "manifests/run_policy.h"

#include <nlohmann/json.hpp>

#include "engine/model/text.h"

namespace berth::manifests {

using namespace engine;

namespace {

RunPolicy read_rules(const Field& policy, const std::vector<PodSet>& /*pod_sets*/) {
  RunPolicy read{.origin = policy["origin"].choice<Origin>(), .env_file = policy["envFile"].optional_text()};
  for (const auto& [name, value] : policy["environment"].entries(nullptr)) read.base_environment[name] = value.text();
  return read;
}

}  // namespace

RunPolicy read_run_policy(const Field& annotation, const std::vector<PodSet>& pod_sets) {
  if (!annotation) return {};
  Json policy = Json::parse(annotation.text(), nullptr, false);
  annotation.check(policy.is_object(), "must be a JSON map");
  try {
    return read_rules(Field(policy, annotation.reading()), pod_sets);
  } catch (const FieldError& error) {
    annotation.fail(cat(error.key, error.key.empty() ? "" : ": ", error.message));
  }
}

}  // namespace berth::manifests
