#pragma once

// From the names that users give to the things that they mean. Each throws Error if there is no such thing.

#include <berth/requests.h>

#include "api/core/core.h"

namespace berth::api {

/// Job and JobSet are kinds of Workload.
struct KindName {
  engine::Kind kind = engine::Kind::Workload;
  std::optional<engine::Origin> origin;
};

KindName parse_kind(std::string_view word);
engine::ObjectKey key_of(engine::Kind kind, const Name& name);
engine::LabelSelector parse_selector(std::string_view text);

storage::StoredObject existing_object(Core& core, const engine::ObjectKey& key);
engine::WorkloadId existing_workload(Core& core, const Name& name);
const engine::Workload& unfinished_workload(Core& core, const Name& name);

/// Sets a number, or a WorkloadPriorityClass and its value.
void set_priority(engine::WorkloadSpec& spec, const std::string& priority, const engine::Objects& objects);

}  // namespace berth::api
