#include "manifests/workload.h"

#include <nlohmann/json.hpp>

#include "manifests/definition.h"
#include "manifests/job_annotations.h"
#include "manifests/schema/jobs.h"
#include "manifests/site_objects.h"
#include "manifests/status.h"

namespace berth::manifests {

using namespace engine;

namespace {

constexpr auto priority_class_groups = named("kueue.x-k8s.io", "scheduling.k8s.io");

void upgrade_priority(const Field& spec) {
  const std::string name = spec["priorityClassName"].optional_text();
  if (const Field source = spec["priorityClassSource"]; !name.empty() && !source.optional_text().empty()) {
    const auto kind = source.one_of(named("kueue.x-k8s.io/workloadpriorityclass", "scheduling.k8s.io/priorityclass"));
    spec.json()["priorityClassRef"] = {
        {"group", priority_class_groups.at(kind)}, {"kind", names_of(PriorityClassKind{}).at(kind)}, {"name", name}};
  }
  spec.erase("priorityClassName");
  spec.erase("priorityClassSource");
}

void read_class_reference(const Field& reference, WorkloadSpec& spec) {
  reference.expect(schema::priority_class_ref);
  spec.priority_class = reference["name"].text(subdomain);
  spec.priority_class_kind = reference["kind"].choice<PriorityClassKind>();
  const std::string_view group = priority_class_groups.at(static_cast<std::size_t>(spec.priority_class_kind));
  reference["group"].check(reference["group"].text() == group, formatted("must be {} for this kind", group));
}

}  // namespace

std::shared_ptr<const WrittenDefinition> WorkloadReader::definition_of(const Field& metadata, const Field& spec) {
  std::string as_given(1, spec.reading().strict ? 's' : 'l');
  for (const Field& part : {metadata["labels"], metadata["annotations"], spec["podSets"], spec["preemptionGates"]}) {
    as_given += part ? part.json().dump() : "-";
  }
  auto& known = seen_[as_given];
  if (!known) {
    Definition definition = read_definition(metadata, spec);
    known = std::make_shared<WrittenDefinition>(std::move(definition), definition_document(metadata, spec).dump());
  }
  return known;
}

WorkloadManifest WorkloadReader::read(const Field& object) {
  expect_spec_and_status(object);
  const Field metadata = object["metadata"];
  const Field field = object["spec"].required();
  if (object.reading().old_version) upgrade_priority(field);
  field.expect(schema::workload_spec);

  WorkloadManifest read{.written = definition_of(metadata, field),
                        .gives_priority = static_cast<bool>(field["priority"]),
                        .gives_active = static_cast<bool>(field["active"])};
  WorkloadSpec& spec = read.workload.spec;
  spec.queue = field["queueName"].optional_text(subdomain);
  spec.priority = field["priority"].optional_integer().value_or(0);
  spec.active = field["active"].boolean_or(!asks_for_hold(metadata["annotations"]));
  spec.definition = {read.written, &read.written->definition};
  if (const Field reference = field["priorityClassRef"]) read_class_reference(reference, spec);
  if (const Field limit = field["maximumExecutionTimeSeconds"]) spec.time_limit = Seconds(limit.integer(1));

  if (!object.reading().importing) return read;
  read.exact = read_status(object["status"], read.workload);
  if (read.exact) read.workload.deletion_requested_at = metadata["deletionTimestamp"].optional_time();
  return read;
}

Json write_workload(const Workload& workload, const Json& definition, Form form) {
  Json metadata{{"name", workload.name.name},
                {"namespace", workload.name.space},
                {"uid", workload.uid},
                {"creationTimestamp", format_time(workload.created_at)},
                {"generation", workload.generation}};
  if (workload.deletion_requested_at) metadata["deletionTimestamp"] = format_time(*workload.deletion_requested_at);

  const WorkloadSpec& given = workload.spec;
  Json spec{{"priority", given.priority}, {"active", given.active}};
  if (!given.queue.empty()) spec["queueName"] = given.queue;
  if (given.time_limit) spec["maximumExecutionTimeSeconds"] = given.time_limit->count();
  if (!given.priority_class.empty()) {
    spec["priorityClassRef"] = {
        {"group", priority_class_groups.at(static_cast<std::size_t>(given.priority_class_kind))},
        {"kind", name_of(given.priority_class_kind)},
        {"name", given.priority_class}};
  }
  for (const auto& [key, value] : definition.get_ref<const Json::object_t&>()) {
    (key == "labels" || key == "annotations" ? metadata : spec)[key] = value;
  }
  return {{"apiVersion", kueue_version},
          {"kind", "Workload"},
          {"metadata", std::move(metadata)},
          {"spec", std::move(spec)},
          {"status", write_status(workload, form)}};
}

std::shared_ptr<const WrittenDefinition> written_definition(Json document) {
  const Reading reading{.strict = false};
  const Field root(document, reading);
  try {
    Definition definition = read_definition(root, root);
    return std::make_shared<WrittenDefinition>(std::move(definition), document.dump());
  } catch (const FieldError& error) {
    throw Error(Error::Code::Invalid, cat(error.key, error.key.empty() ? "" : ": ", error.message));
  }
}

}  // namespace berth::manifests
