#pragma once

// A Workload to and from JSON.

#include <unordered_map>

#include "manifests/admission.h"
#include "manifests/manifest.h"

namespace berth::manifests {

/// Reads the Workloads of one input. Those with the same pods share one definition, which is read only once.
class WorkloadReader {
 public:
  WorkloadManifest read(const Field& object);

 private:
  std::shared_ptr<const WrittenDefinition> definition_of(const Field& metadata, const Field& spec);

  std::unordered_map<std::string, std::shared_ptr<const WrittenDefinition>> seen_;
};

/// `definition` is the parsed document of the workload's definition.
Json write_workload(const engine::Workload& workload, const Json& definition, Form form);

/// From a stored document that has been edited. Throws Error if it is no longer valid.
std::shared_ptr<const WrittenDefinition> written_definition(Json document);

}  // namespace berth::manifests
