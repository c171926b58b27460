#pragma once

// The ways in which an object can be named on the command line.

#include "base/lookup.h"
#include "base/text.h"
#include "tools/berth/commands.h"

namespace berth::tools {

/// Completes a query whose kind may be KIND/NAME.
inline Query in_session(Query query, const Session& session, bool all_namespaces) {
  if (const auto parts = split(query.kind, '/'); parts.size() == 2 && query.name.empty()) {
    query.kind = parts[0];
    query.name = parts[1];
  }
  query.space = all_namespaces ? "" : session.space();
  return query;
}

/// The one kind whose object has no name.
inline bool is_configuration(const std::string& kind) {
  return contains(std::array{"config", "configs", "configuration", "configurations"},
                  lowercase(split(kind, '.').front()));
}

inline bool names_workloads(const Query& query) {
  return contains(std::array{"wl", "wls", "workload", "workloads", "job", "jobs", "jobset", "jobsets"},
                  lowercase(split(query.kind, '.').front()));
}

}  // namespace berth::tools
