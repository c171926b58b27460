#pragma once

// What a table shows of each kind of object, after its name.

#include <berth/records.h>

#include <functional>

#include "base/cells.h"

namespace berth {

struct Column {
  Column(std::string title, const char* pointer)
      : heading(std::move(title)), cell([pointer](const Json& object) { return text_at(object, pointer); }) {}
  Column(std::string title, std::string (*make)(const Json&)) : heading(std::move(title)), cell(make) {}

  std::string heading;
  std::function<std::string(const Json&)> cell;
};

std::vector<Column> columns_of(const std::string& kind);

/// As in "a=1,b=2".
std::string pairs(const Json& map);
/// But for that of a drain, which shows in the status.
std::string node_taints(const Json& node);
/// Specs are too long for a line; `-o json` has them.
std::string event_note(const EventRecord& event);

}  // namespace berth
