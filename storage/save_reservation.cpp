#include "storage/save.h"
#include "storage/word_list.h"

namespace berth::storage {

using namespace engine;

namespace {

/// The domains of one pod set of one reservation.
class DomainRows {
 public:
  DomainRows(Sql& sql, const ReservationChange& change, std::size_t pod_set)
      : sql_(sql),
        change_(change),
        attempt_(change.admission->attempt),
        pod_set_(pod_set),
        assignment_(change.admission->pod_sets[pod_set].topology.value()) {}

  void insert_all() {
    for (std::size_t i = 0; i < assignment_.domains.size(); ++i) insert(i, i, std::nullopt);
  }

  /// A domain that a repair left alone keeps its row.
  void replace_changed() {
    std::map<std::pair<std::string, int>, std::size_t> current;
    std::size_t next_serial = 0;
    for (Rows rows = sql_.query(R"(SELECT serial, replaced_at IS NULL, level_values, pods FROM reserved_domains
                                   WHERE (workload, attempt, pod_set) = (?, ?, ?) ORDER BY serial)",
                                change_.workload, attempt_, pod_set_);
         rows.next();) {
      const std::size_t serial = rows.index();
      if (rows.flag()) current[{rows.text(), rows.small()}] = serial;
      next_serial = serial + 1;
    }
    for (std::size_t i = 0; i < assignment_.domains.size(); ++i) {
      const DomainAssignment& domain = assignment_.domains[i];
      if (const auto kept = current.extract({word_list(assignment_.values(domain)), domain.count})) {
        update(kept.mapped(), i, domain.path);
      } else {
        insert(next_serial++, i, change_.at);
      }
    }
    for (const auto& [domain, serial] : current) {
      sql_.run("UPDATE reserved_domains SET replaced_at = ? WHERE (workload, attempt, pod_set, serial) = (?, ?, ?, ?)",
               change_.at, change_.workload, attempt_, pod_set_, serial);
    }
    sql_.run("UPDATE reserved_pod_sets SET path_levels = ? WHERE (workload, attempt, position) = (?, ?, ?)",
             word_list(assignment_.path_levels), change_.workload, attempt_, pod_set_);
  }

 private:
  void insert(std::size_t serial, std::size_t position, std::optional<Time> added_at) {
    const DomainAssignment& domain = assignment_.domains[position];
    sql_.run("INSERT INTO reserved_domains VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, NULL)", change_.workload, attempt_,
             pod_set_, serial, position, word_list(assignment_.values(domain)), domain.path, domain.count, added_at);
  }

  void update(std::size_t serial, std::size_t position, const std::string& path) {
    sql_.run(
        "UPDATE reserved_domains SET position = ?, path = ? WHERE (workload, attempt, pod_set, serial) = (?, ?, ?, ?)",
        position, path, change_.workload, attempt_, pod_set_, serial);
  }

  Sql& sql_;
  const ReservationChange& change_;
  int attempt_;
  std::size_t pod_set_;
  const TopologyAssignment& assignment_;
};

void insert_reservation(Sql& sql, const ReservationChange& change) {
  const Admission& admission = *change.admission;
  sql.run("INSERT INTO reservations VALUES (?, ?, ?, ?, ?, ?, ?)", change.workload, admission.attempt,
          admission.cluster_queue, OrNull{admission.option}, admission.held_from, change.admitted_at,
          change.released_at);
  for (std::size_t i = 0; i < admission.pod_sets.size(); ++i) {
    const auto& [name, count, resources, topology] = admission.pod_sets[i];
    sql.run("INSERT INTO reserved_pod_sets VALUES (?, ?, ?, ?, ?, ?, ?)", change.workload, admission.attempt, i, name,
            count, OrNull{topology ? word_list(topology->levels) : ""},
            OrNull{topology ? word_list(topology->path_levels) : ""});
    for (const auto& [resource, flavor, amount] : resources) {
      sql.run("INSERT INTO reserved_resources VALUES (?, ?, ?, ?, ?, ?)", change.workload, admission.attempt, i,
              resource, flavor, amount);
    }
    if (topology) DomainRows(sql, change, i).insert_all();
  }
}

}  // namespace

void save_reservation(Sql& sql, const ReservationChange& change) {
  if (!change.before) return insert_reservation(sql, change);
  const Admission& admission = *change.admission;
  // If the clock has gone back, the record shows no time held rather than a negative one.
  sql.run(R"(UPDATE reservations
             SET admitted_at = coalesce(max(?, held_from), admitted_at),
                 held_until = max(?, coalesce(admitted_at, held_from))
             WHERE (workload, attempt) = (?, ?))",
          change.admitted_at, change.released_at, change.workload, admission.attempt);
  ensure(sql.changed_rows() == 1, "a reservation that changes has been stored");
  for (std::size_t i = 0; change.before != change.admission && i < admission.pod_sets.size(); ++i) {
    if (admission.pod_sets[i].topology != change.before->pod_sets[i].topology)
      DomainRows(sql, change, i).replace_changed();
  }
}

}  // namespace berth::storage
