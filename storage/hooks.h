#pragma once

// Where each Event hook stands in the events, and what it needs to know of them.

#include <berth/records.h>

#include "engine/model/site.h"
#include "storage/sql.h"

namespace berth::storage {

struct HookPlace {
  std::int64_t delivered_seq = 0;  ///< No event up to this one is left to deliver.
  int failures = 0;                ///< With the next one.
  std::string message;             ///< Of the latest of those.
};

/// A new Event hook begins after the latest event, and a changed one goes on. Null is for a hook that is deleted.
void follow_hook(Sql& sql, const std::string& name, const engine::Hook* hook);

/// Nothing unless there is such an Event hook.
std::optional<HookPlace> hook_place(Sql& sql, const std::string& name);
/// It never goes back, since the hook may have been deleted and made again meanwhile.
void move_hook(Sql& sql, const std::string& name, const HookPlace& place);

/// The first that the hook hears of, after one seq and up to another.
std::optional<EventRecord> next_event_for(Sql& sql, const engine::Hook& hook, std::int64_t after, std::int64_t last);

/// The hooks that have yet to come to events from before this time.
std::vector<std::string> hooks_behind(Sql& sql, Time before);

/// For a task of an array, which is told of as a whole.
bool is_first_start_of_array(Sql& sql, engine::WorkloadId task, std::int64_t seq);
bool is_last_end_of_array(Sql& sql, engine::WorkloadId task, std::int64_t seq);

}  // namespace berth::storage
