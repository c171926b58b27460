// The list of workloads, with its counts.

#include "api/dashboard/views.h"
#include "api/operations/operations.h"
#include "api/operations/selection.h"
#include "base/index_list.h"
#include "base/public_json.h"
#include "base/signals.h"
#include "manifests/selector_text.h"
#include "storage/search.h"

namespace berth::api::dashboard {
namespace {

constexpr std::size_t rows_on_a_page = 100;

using Counts = std::map<WorkloadState, std::int64_t>;

/// Makes rows of what is found, and keeps those of one page. An array's row stands where its newest task does.
class Page {
 public:
  explicit Page(const WorkloadSearch& search)
      : before_(search.before.value_or(unlimited)), lists_tasks_(search.lists_tasks || !search.array.empty()) {}

  void add(const storage::Found& found) {
    ++count_;
    Counts* tasks = nullptr;
    if (!lists_tasks_ && !found.array.empty()) {
      const auto [array, is_new] = arrays_.try_emplace({.name = found.array, .space = found.name.space});
      tasks = &array->second;
      ++(*tasks)[found.state];
      if (!is_new) return;
    }
    ++row_count_;
    const auto id = static_cast<std::int64_t>(found.id);
    if (id >= before_) return skipped_.push_back(id);
    if (rows_.size() < rows_on_a_page) rows_.push_back({.id = id, .name = found.name, .tasks = tasks});
  }

  [[nodiscard]] Json written(SiteStore& store, const Caller& caller) const {
    Json rows = Json::array();
    for (const auto& [id, name, tasks] : rows_) {
      Json& row = rows.emplace_back();
      row["workload"] = to_tree(workloads(store, caller, {.name = name.name, .space = name.space}).front());
      row["tasks"] = nullptr;
      for (const auto& [state, count] : tasks ? *tasks : Counts()) row["tasks"][std::string(name_of(state))] = count;
    }
    const std::size_t skipped = skipped_.size();
    const std::string newer = skipped > rows_on_a_page ? cat(skipped_[skipped - rows_on_a_page - 1]) : "";
    return {{"rows", rows},
            {"count", count_},
            {"row_count", row_count_},
            {"skipped", skipped},
            {"newer", skipped > 0 ? Json(newer) : Json()},
            {"older", skipped + rows_.size() < row_count_ ? Json(cat(rows_.back().id)) : Json()}};
  }

 private:
  struct Row {
    std::int64_t id = 0;
    Name name;
    const Counts* tasks = nullptr;
  };

  std::int64_t before_;
  bool lists_tasks_;
  std::map<Name, Counts> arrays_;
  std::vector<std::int64_t> skipped_;
  std::vector<Row> rows_;
  std::size_t row_count_ = 0;
  std::int64_t count_ = 0;
};

/// The tasks of an array that did not succeed, by cause.
class Failures {
 public:
  void add(const storage::Found& task) {
    if (task.state <= WorkloadState::Succeeded) return;
    Group& group = groups_[{task.state, task.reason, task.exit_code}];
    group.indexes.push_back(array_index_of({.name = task.name, .array = task.array}).value());
    group.example = task.name;
  }

  [[nodiscard]] Json written() const {
    Json list = Json::array();
    for (const auto& [cause, group] : groups_) {
      const auto& [state, reason, exit_code] = cause;
      list.push_back({{"state", name_of(state)},
                      {"reason", reason},
                      {"exit", exit_code ? "exit code " + describe_exit(*exit_code) : ""},
                      {"count", group.indexes.size()},
                      {"indexes", index_list(group.indexes)},
                      {"example", to_tree(group.example)}});
    }
    return list;
  }

 private:
  struct Group {
    std::vector<int> indexes;
    Name example;
  };

  std::map<std::tuple<WorkloadState, std::string, std::optional<int>>, Group> groups_;
};

/// Those that the caller sees, by all filters but that on states.
void visit_matches(SiteStore& store, const Caller& caller, const WorkloadSearch& search,
                   const std::function<void(const storage::Found&)>& visit) {
  const Query& filter = search.filter;
  const engine::LabelSelector labels = manifests::parse_selector(filter.selector);
  std::map<std::int64_t, bool> has_labels;
  const auto visit_if_taken = [&](const storage::Found& found) {
    if (!caller.sees(found.name.space) || (filter.mine && !filter.user.empty() && filter.user != caller.name())) return;
    if (labels.requirements.empty()) return visit(found);
    const auto [known, is_new] = has_labels.try_emplace(found.definition);
    if (is_new) known->second = labels.matches(store.definitions().load(found.definition)->labels);
    if (known->second) visit(found);
  };
  storage::search_workloads(store.sql(),
                            {.text = filter.name,
                             .space = filter.space,
                             .user = filter.mine ? caller.name() : filter.user,
                             .queue = filter.queue,
                             .cluster_queue = search.cluster_queue,
                             .node = search.node,
                             .array = search.array,
                             .only_unfinished = filter.active},
                            visit_if_taken);
}

}  // namespace

Json find_workloads(SiteStore& store, const Caller& caller, const WorkloadSearch& search) {
  const std::vector<WorkloadState> states = parse_states(search.filter.states);
  Page page(search);
  Failures failures;
  Counts counts;
  visit_matches(store, caller, search, [&](const storage::Found& found) {
    ++counts[found.state];
    if (!search.array.empty()) failures.add(found);
    if (states.empty() || contains(states, found.state)) page.add(found);
  });
  Json listing = page.written(store, caller);
  listing["failures"] = failures.written();
  for (const WorkloadState state : all_values<WorkloadState>())
    listing["states"].push_back(Json::array({name_of(state), counts[state]}));
  return listing;
}

}  // namespace berth::api::dashboard
