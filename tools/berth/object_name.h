#pragma once

// The ways in which an object can be named on the command line.

#include "base/kind_words.h"
#include "base/lookup.h"
#include "base/text.h"
#include "tools/berth/commands.h"

namespace berth::tools {

/// Completes a query whose kind may be KIND/NAME or KIND/NAMESPACE/NAME. A first part that is no kind is a workload's
/// namespace.
inline Query in_session(Query query, const Session& session, bool all_namespaces) {
  query.space = all_namespaces ? "" : session.space();
  const auto parts = split(query.kind, '/');
  if (parts.size() < 2 || parts.size() > 3 || !query.name.empty()) return query;
  const bool has_kind = parts.size() == 3 || kind_named(parts.front());
  query.kind = has_kind ? parts.front() : "Workload";
  query.name = parts.back();
  if (parts.size() == 3 || !has_kind) query.space = parts[parts.size() - 2];
  return query;
}

/// The one kind whose object has no name.
inline bool is_configuration(const std::string& kind) { return kind_named(kind) == "Configuration"; }

inline bool names_workloads(const Query& query) {
  return contains(std::array{"Workload", "Job", "JobSet"}, kind_named(query.kind).value_or(""));
}

}  // namespace berth::tools
