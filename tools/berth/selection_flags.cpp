#include "tools/berth/selection_flags.h"

#include "base/text.h"
#include "tools/berth/flag_values.h"

namespace berth::tools {
namespace {

std::vector<int> task_indexes(const std::string& text) {
  std::optional<int> limit;
  auto indexes = parse_array(text, limit);
  if (limit) throw UsageError(formatted("{}: a range of tasks has no limit", text));
  return indexes;
}

}  // namespace

Query with_range(Query query) {
  std::string& name = query.name;
  const auto open = name.find('[');
  if (open == std::string::npos || open == 0 || !name.ends_with(']')) return query;
  query.indexes = task_indexes(name.substr(open + 1, name.size() - open - 2));
  name.resize(open - (name[open - 1] == '-' || name[open - 1] == '_' ? 1 : 0));
  return query;
}

void SelectionFlags::declare(Flags& flags) {
  flags.add("-u,--user", given_.user, "Only this user's");
  flags.add("--mine", given_.mine, "Only your own");
  flags.add("--state", given_.states, "Only those in these states, as in pending,held");
  flags.add("-q,--queue", given_.queue, "Only those of this LocalQueue or ClusterQueue");
  flags.add("--active", given_.active, "Only those that have not finished");
  flags.add("-l,--selector", given_.selector, "Only those with these labels, as in team=vision,tier!=test");
  flags.add("--array", indexes_, "Only these tasks of an array, as in 1-5,9; also written NAME[1-5,9]");
}

bool SelectionFlags::narrows() const {
  return given_.mine || given_.active || !given_.states.empty() ||
         !cat(given_.user, given_.queue, given_.selector, indexes_).empty();
}

Query SelectionFlags::narrowed(Query query) const {
  Query whole = given_;
  whole.kind = std::move(query.kind);
  whole.name = std::move(query.name);
  whole.space = std::move(query.space);
  whole.states = comma_lists(given_.states);
  if (!indexes_.empty()) whole.indexes = task_indexes(indexes_);
  return with_range(std::move(whole));
}

std::vector<Query> SelectionFlags::queries(const Session& session, const std::vector<std::string>& names) const {
  if (names.empty() && !narrows())
    throw UsageError("name some workloads, or choose them with a flag such as --mine or --state");
  if (names.empty()) return {narrowed({.space = session.space()})};
  std::vector<Query> all;
  all.reserve(names.size());
  for (const std::string& given : names) {
    const Name name = session.workload_name(given);
    if (name.name.empty()) throw UsageError("the workload's name is empty");
    all.push_back(narrowed({.name = name.name, .space = name.space}));
  }
  return all;
}

}  // namespace berth::tools
