#include "api/operations/selection.h"

#include "base/index_list.h"
#include "base/names.h"
#include "manifests/selector_text.h"

namespace berth::api {
namespace {

class WorkloadFilter {
 public:
  WorkloadFilter(SiteStore& store, const Caller& caller, const Query& query)
      : store_(store),
        caller_(caller),
        query_(query),
        origin_(parse_kind(query.kind).origin),
        labels_(manifests::parse_selector(query.selector)),
        states_(parse_states(query.states)),
        indexes_(query.indexes.begin(), query.indexes.end()) {}

  bool takes(const storage::ListedWorkload& listed) {
    const WorkloadRecord& record = listed.record;
    return caller_.sees(record.name.space) && (query_.user.empty() || query_.user == record.submitted_by) &&
           (!query_.mine || record.submitted_by == caller_.name()) && !(query_.active && record.finished()) &&
           (states_.empty() || contains(states_, state_of(record))) &&
           (query_.queue.empty() || query_.queue == record.local_queue || query_.queue == record.cluster_queue) &&
           (indexes_.empty() || indexes_.contains(array_index_of(record).value_or(-1))) &&
           takes_definition(listed.definition);
  }

 private:
  bool takes_definition(std::int64_t id) {
    // A name is enough, whatever it was posted as.
    const bool checks_origin = origin_ && query_.name.empty();
    if (!checks_origin && labels_.requirements.empty()) return true;
    const auto [known, is_new] = by_definition_.try_emplace(id);
    if (!is_new) return known->second;
    const auto definition = store_.definitions().load(id);
    return known->second = (!checks_origin || origin_ == definition->run.origin) && labels_.matches(definition->labels);
  }

  SiteStore& store_;
  const Caller& caller_;
  const Query& query_;
  std::optional<engine::Origin> origin_;
  engine::LabelSelector labels_;
  std::vector<WorkloadState> states_;
  std::set<int> indexes_;
  std::map<std::int64_t, bool> by_definition_;
};

}  // namespace

std::vector<WorkloadState> parse_states(const std::vector<std::string>& words) {
  std::vector<WorkloadState> states;
  constexpr auto all = all_values<WorkloadState>();
  for (const std::string& word : words) {
    const auto* found =
        std::ranges::find(all, lowercase(word), [](WorkloadState state) { return lowercase(name_of(state)); });
    if (found == all.end())
      throw Error(Error::Code::Invalid,
                  formatted("--state: {} is none of {}", word, join(names_of(WorkloadState{}), ", ")));
    states.push_back(*found);
  }
  return states;
}

bool narrows_workloads(const Query& query) {
  return !query.user.empty() || query.mine || !query.states.empty() || !query.queue.empty() || query.active ||
         !query.indexes.empty();
}

void visit_selected(SiteStore& store, const Caller& caller, const Query& query, const storage::VisitWorkload& visit,
                    storage::Among among) {
  caller.check_namespace(query.space);
  WorkloadFilter filter(store, caller, query);
  const auto visit_if_taken = [&](storage::ListedWorkload listed) {
    if (filter.takes(listed)) visit(std::move(listed));
  };
  if (query.name.empty()) {
    const storage::Listing listing{.space = query.space,
                                   .only_unfinished = query.active,
                                   .user = query.mine ? caller.name() : query.user,
                                   .among = among};
    return storage::visit_workload_records(store.sql(), listing, visit_if_taken);
  }
  for (const auto id : existing_workloads(store, caller, name_in(query))) {
    storage::ListedWorkload listed = storage::workload_record(store.sql(), id);
    if (!query.indexes.empty() && listed.record.array != query.name)
      throw Error(Error::Code::Invalid, formatted("{} is no array, so it has no range of tasks", query.name));
    visit_if_taken(std::move(listed));
  }
}

std::vector<storage::ListedWorkload> selected_own_workloads(SiteStore& store, const Caller& caller, Query query) {
  if (query.name.empty() && query.selector.empty() && !narrows_workloads(query))
    throw Error(Error::Code::Invalid, "a selection needs a name, or something to narrow it by");
  if (caller.is_submitter() && !query.user.empty() && query.user != caller.name())
    caller.forbid(formatted("change the workloads of {}", query.user));
  query.mine = query.mine || (caller.is_submitter() && query.name.empty());
  std::vector<storage::ListedWorkload> found;
  visit_selected(store, caller, query, [&](storage::ListedWorkload listed) { found.push_back(std::move(listed)); });
  for (const auto& each : found)
    caller.check_ownership(query.name.empty() ? each.record.name : name_in(query), each.record.submitted_by);
  return found;
}

void report_changes(const std::vector<const WorkloadRecord*>& changed, std::string_view action, Applied& result) {
  std::map<Name, std::vector<int>> arrays;
  const auto add = [&](std::string name) {
    result.changes.push_back({.kind = "Workload", .name = std::move(name), .action = std::string(action)});
  };

  for (const WorkloadRecord* record : changed) {
    const auto index = array_index_of(*record);
    index ? arrays[{.name = record->array, .space = record->name.space}].push_back(*index) : add(record->name.name);
  }
  for (const auto& [array, indexes] : arrays)
    add(indexes.size() == 1 ? cat(array.name, '-', indexes.front())
                            : formatted("{}[{}]", array.name, index_list(indexes)));
}

}  // namespace berth::api
