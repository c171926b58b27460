#include "storage/load.h"

#include "manifests/status.h"
#include "storage/condition_text.h"
#include "storage/objects.h"
#include "storage/site_rules.h"
#include "storage/word_list.h"

namespace berth::storage {

using namespace engine;

namespace {

#define SELECT_WORKLOADS                                                                                           \
  "SELECT id, name, namespace, uid, submitted_by, created_at, generation, local_queue, priority, priority_class, " \
  "priority_class_kind, active, time_limit_seconds, definition FROM workloads "

/// Reads workloads with all their parts. Each table of parts is scanned once for each run of consecutive ids.
class Loader {
 public:
  Loader(Sql& sql, Definitions& definitions) : sql_(sql), definitions_(definitions) {}

  Workloads load(Rows&& rows) {
    while (rows.next()) read_workload(rows);
    if (!run_.empty()) read_parts();
    return std::move(workloads_);
  }

 private:
  struct Member {
    Workload* workload;
    int leading_attempt = 0;
    std::vector<std::shared_ptr<Admission>> admissions;

    [[nodiscard]] std::shared_ptr<Admission> admission(int attempt) const {
      const auto found = std::ranges::find(admissions, attempt, &Admission::attempt);
      return found == admissions.end() ? nullptr : *found;
    }
  };

  void read_workload(Rows& row) {
    const std::int64_t id = row.integer();
    // Short runs are still in the processor's cache when their parts are read.
    if (!run_.empty() && (id != first_ + std::ssize(run_) || run_.size() == 256)) read_parts();
    if (run_.empty()) first_ = id;

    Workload& workload = workloads_.try_emplace(workloads_.end(), WorkloadId{id})->second;
    workload.id = WorkloadId{id};
    workload.name = {.name = row.text(), .space = row.text()};
    workload.uid = row.view();
    workload.submitted_by = row.view();
    workload.created_at = row.time();
    workload.generation = row.integer();

    workload.spec = {.queue = row.text(),
                     .priority = row.small(),
                     .priority_class = row.text(),
                     .priority_class_kind = row.named<PriorityClassKind>(),
                     .active = row.flag()};
    if (const auto limit = row.optional_small()) workload.spec.time_limit = Seconds(*limit);
    workload.spec.definition = definitions_.load(row.integer());

    run_.push_back({&workload});
  }

  /// The first column is the workload.
  void each(std::string_view sql, const auto& read) {
    for (Rows rows = sql_.query(sql, first_, first_ + std::ssize(run_) - 1); rows.next();) {
      read(run_[static_cast<std::size_t>(rows.integer() - first_)], rows);
    }
  }

  /// The second column is the attempt. Rows of past attempts are passed over.
  void each_of_reservation(std::string_view sql, const auto& read) {
    each(sql, [&](const Member& member, Rows& row) {
      if (const auto admission = member.admission(row.small())) read(*admission, row);
    });
  }

  void read_statuses() {
    each(
        R"(SELECT workload, attempt, attempts, admitted_at, runner, exit_code, conditions, details, deletion_requested_at
            FROM statuses WHERE workload BETWEEN ? AND ?)",
        [](Member& member, Rows& row) {
          member.leading_attempt = row.small();
          WorkloadStatus& status = member.workload->status;
          status.history.attempts = row.small();
          status.history.first_admitted_at = row.optional_time();
          status.run.runner = row.named<Runner>();
          status.run.exit_code = row.optional_small();
          status.conditions = read_conditions(row.view());
          manifests::parse_details(row.text(), *member.workload);
          member.workload->deletion_requested_at = row.optional_time();
        });
  }

  void read_parts() {
    read_statuses();
    if (std::ranges::any_of(run_, &Member::leading_attempt)) {
      read_reservations();
      read_pods();
    }
    read_options();
    run_.clear();
  }

  void read_reservations() {
    each(R"(SELECT workload, attempt, held_until IS NULL, cluster_queue, option, held_from FROM reservations
            WHERE workload BETWEEN ? AND ?)",
         [](Member& member, Rows& row) {
           const int attempt = row.small();
           if (!row.flag() && attempt != member.leading_attempt) return;
           member.admissions.push_back(std::make_shared<Admission>(Admission{
               .attempt = attempt, .cluster_queue = row.text(), .option = row.text(), .held_from = row.time()}));
           if (attempt == member.leading_attempt) member.workload->status.admission = member.admissions.back();
         });
    each_of_reservation(R"(SELECT workload, attempt, name, pods, levels, path_levels FROM reserved_pod_sets
                           WHERE workload BETWEEN ? AND ? ORDER BY workload, attempt, position)",
                        [](Admission& admission, Rows& row) {
                          admission.pod_sets.push_back({.name = row.text(), .count = row.small()});
                          auto levels = words_in(row.view());
                          if (!levels.empty())
                            admission.pod_sets.back().topology = {.levels = std::move(levels),
                                                                  .path_levels = words_in(row.view())};
                        });
    each_of_reservation(R"(SELECT workload, attempt, pod_set, resource, flavor, amount FROM reserved_resources
                           WHERE workload BETWEEN ? AND ? ORDER BY workload, attempt, pod_set, resource)",
                        [](Admission& admission, Rows& row) {
                          auto& resources = admission.pod_sets.at(row.index()).resources;
                          resources.push_back({.resource = row.text(), .flavor = row.text(), .amount = row.integer()});
                        });
    each_of_reservation(R"(SELECT workload, attempt, pod_set, position, path, pods FROM reserved_domains
                           WHERE workload BETWEEN ? AND ? AND replaced_at IS NULL)",
                        [](Admission& admission, Rows& row) {
                          auto& domains = admission.pod_sets.at(row.index()).topology.value().domains;
                          const std::size_t position = row.index();
                          domains.resize(std::max(domains.size(), position + 1));
                          domains[position] = {.path = row.text(), .count = row.small()};
                        });
  }

  void read_pods() {
    each(R"(SELECT workload, attempt, pod_set, rank, try, node, domain, state, exit_code, started_at, ended_at, task,
                   devices, forced, awaits_hooks FROM pods
            WHERE workload BETWEEN ? AND ? ORDER BY workload, attempt, pod_set, rank, try)",
         [](const Member& member, Rows& row) {
           const int attempt = row.small();
           if (attempt != member.leading_attempt || member.workload->finished()) return;
           Pod pod{.attempt = attempt,
                   .pod_set = row.index(),
                   .rank = row.small(),
                   .try_number = row.small(),
                   .node = row.text(),
                   .domain = row.text(),
                   .state = row.named<PodState>(),
                   .exit_code = row.optional_small(),
                   .started_at = row.optional_time(),
                   .ended_at = row.optional_time(),
                   .task = row.small(),
                   .devices = devices_in(row.view()),
                   .forced = row.flag(),
                   .awaits_hooks = row.flag()};
           auto& pods = member.workload->status.run.pods;
           if (!pods.empty() && pods.back().pod_set == pod.pod_set && pods.back().rank == pod.rank) pods.pop_back();
           pods.push_back(std::move(pod));
         });
  }

  void read_options() {
    each(
        R"(SELECT workload, name, rank, flavors, state, reason, clock_started_at, activates_at, expires_at,
                   preempted_at, destination, checks, attempt
            FROM options WHERE workload BETWEEN ? AND ? ORDER BY workload, position)",
        [](const Member& member, Rows& row) {
          member.workload->status.options.push_back({.name = row.text(),
                                                     .rank = row.small(),
                                                     .flavors = words_in(row.view()),
                                                     .state = row.named<OptionState>(),
                                                     .reason = row.text(),
                                                     .clock_started_at = row.time(),
                                                     .activates_at = row.optional_time(),
                                                     .expires_at = row.optional_time(),
                                                     .preempted_at = row.optional_time(),
                                                     .destination = row.flag(),
                                                     .checks = manifests::parse_checks(row.text(), *member.workload),
                                                     .admission = member.admission(row.small())});
        });
  }

  Sql& sql_;
  Definitions& definitions_;
  Workloads workloads_;
  std::vector<Member> run_;
  std::int64_t first_ = 0;
};

void load_queue_memory(Sql& sql, Site& site) {
  for (Rows rows = sql.query("SELECT cluster_queue, uid FROM sticky_workloads"); rows.next();) {
    QueueMemory& memory = site.queue_memory[rows.text()];
    memory.sticky = rows.text();
  }
  for (Rows rows = sql.query("SELECT cluster_queue, class FROM blocked_classes"); rows.next();) {
    QueueMemory& memory = site.queue_memory[rows.text()];
    memory.blocked.insert(static_cast<ClassId>(rows.integer()));
  }
  for (Rows rows = sql.query("SELECT cluster_queue, wake_at, promises, needs_quota FROM queue_expectations");
       rows.next();) {
    QueueMemory& memory = site.queue_memory[rows.text()];
    memory.wake_at = rows.optional_time();
    memory.promises = rows.optional_integer();
    memory.needs_quota = rows.flag();
  }
  Rows rows = sql.query(R"(
      SELECT local_queue, namespace, sampled_at, each.key, each.value
      FROM usage_history LEFT JOIN json_each(consumed) AS each)");
  while (rows.next()) {
    UsageHistory& history = site.usage_history[{.name = rows.text(), .space = rows.text()}];
    history.sampled_at = rows.optional_time();
    const std::string resource = rows.text();
    if (!resource.empty()) history.consumed[resource] = Quantity::parse(rows.view()).value();
  }
}

}  // namespace

Site load_site(Sql& sql, Definitions& definitions) {
  Site site;
  site.objects = load_objects(sql, [&] {
    site.workloads =
        Loader(sql, definitions)
            .load(sql.query(SELECT_WORKLOADS "INDEXED BY workloads_unfinished WHERE finished_at IS NULL ORDER BY id"));
  });
  load_queue_memory(sql, site);
  load_shares_and_ledgers(sql, site);
  return site;
}

Workloads load_workloads(Sql& sql, Definitions& definitions, const std::string& space, WorkloadId after,
                         std::int64_t most) {
  return Loader(sql, definitions)
      .load(sql.query(SELECT_WORKLOADS
                      "WHERE deleted_at IS NULL AND (?1 = '' OR namespace = ?1) AND id > ?2 ORDER BY id LIMIT ?3",
                      space, after, most));
}

Workload load_workload(Sql& sql, Definitions& definitions, WorkloadId id) {
  return std::move(Loader(sql, definitions).load(sql.query(SELECT_WORKLOADS "WHERE id = ?", id)).at(id));
}

}  // namespace berth::storage
