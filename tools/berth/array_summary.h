#pragma once

// What has become of an array's tasks, in a few lines: those that share a cause are named together.

#include "tools/berth/session.h"

namespace berth::tools {

/// Whether these are the tasks that an array's name gives.
inline bool is_array(const std::vector<WorkloadRecord>& found, const std::string& name) {
  return !found.empty() && found.front().array == name;
}

/// Its details leave out the tasks that have plainly succeeded.
Explanation explain_array(Client& client, const std::vector<WorkloadRecord>& tasks);

}  // namespace berth::tools
