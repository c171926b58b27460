#include "storage/search.h"

namespace berth::storage {

// A workload that waits has the ClusterQueue that its LocalQueue leads to.
#define CLUSTER_QUEUE "(SELECT cluster_queue FROM audit_workloads WHERE id = w.id)"
#define ON_NODE "id IN (SELECT workload FROM pods WHERE node = ?6 AND ended_at IS NULL)"
#define SEARCH(among)                                                                                             \
  "SELECT id, name, namespace, array_name, state, reason, exit_code, definition FROM workloads_with_status AS w " \
  "WHERE " among                                                                                                  \
  " AND deleted_at IS NULL AND (NOT ?8 OR finished_at IS NULL) "                                                  \
  "AND (?1 = '' OR instr(lower(name), lower(?1)) OR instr(lower(title), lower(?1))) "                             \
  "AND (?2 = '' OR namespace = ?2) AND (?3 = '' OR submitted_by = ?3) "                                           \
  "AND (?4 = '' OR local_queue = ?4 OR " CLUSTER_QUEUE " = ?4) AND (?5 = '' OR " CLUSTER_QUEUE                    \
  " = ?5) "                                                                                                       \
  "AND (?6 = '' OR " ON_NODE ") AND (?7 = '' OR array_name = ?7) ORDER BY id DESC"

namespace {

/// They differ in the index that they begin with.
const char* statement_for(const Search& search) {
  if (!search.node.empty()) return SEARCH(ON_NODE);
  if (!search.array.empty()) return SEARCH("array_name = ?7");
  if (!search.only_unfinished) return SEARCH("true");
  return SEARCH("id IN (SELECT id FROM workloads INDEXED BY workloads_unfinished WHERE finished_at IS NULL)");
}

}  // namespace

void search_workloads(Sql& sql, const Search& search, const std::function<void(const Found&)>& visit) {
  Rows row = sql.query(statement_for(search), search.text, search.space, search.user, search.queue,
                       search.cluster_queue, search.node, search.array, search.only_unfinished);
  while (row.next()) {
    visit({.id = engine::WorkloadId{row.integer()},
           .name = {.name = row.text(), .space = row.text()},
           .array = row.text(),
           .state = from_name<WorkloadState>(row.view()).value(),
           .reason = row.text(),
           .exit_code = row.optional_small(),
           .definition = row.integer()});
  }
}

}  // namespace berth::storage
