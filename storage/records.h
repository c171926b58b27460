#pragma once

// Questions about workloads that need no snapshot, and so reach the finished ones too.

#include <berth/records.h>

#include <vector>

#include "storage/objects.h"

namespace berth::storage {

/// By its present name.
std::optional<engine::WorkloadId> find_workload(Sql& sql, const Name& name);

/// In order of their indexes; none if there is no such array.
std::vector<engine::WorkloadId> array_tasks(Sql& sql, const Name& array);

struct UnsuccessfulEnd {
  engine::WorkloadId id{};
  bool has_run = false;
};
/// Of the workload, or of the tasks of its array. Deleted tasks count too.
std::vector<UnsuccessfulEnd> unsuccessful_ends(Sql& sql, engine::WorkloadId id, bool whole_array);

/// Deleted ones too.
std::optional<engine::WorkloadId> find_workload_by_uid(Sql& sql, const std::string& uid);

/// Pruned ones too.
std::int64_t last_workload_id(Sql& sql);
std::string submitter_of(Sql& sql, engine::WorkloadId id);

/// Whether a pod of this attempt has yet to end.
bool has_live_pod(Sql& sql, engine::WorkloadId id, int attempt);

/// Whether any workload is neither finished nor held.
bool any_active(Sql& sql);

struct ListedWorkload {
  WorkloadRecord record;
  std::int64_t definition = 0;
  engine::WorkloadId id{};
};

ListedWorkload workload_record(Sql& sql, engine::WorkloadId id);

enum class Among : std::uint8_t { All, Tasks, Others };

/// An empty text narrows nothing.
struct Listing {
  std::string space;
  bool only_unfinished = false;
  std::string user;
  Among among = Among::All;  ///< Tasks are those of arrays.
};

using VisitWorkload = std::function<void(ListedWorkload)>;

/// In order of creation.
void visit_workload_records(Sql& sql, const Listing& listing, const VisitWorkload& visit);
/// Adds its time limit, how long it has run, and its nodes.
void add_run(Sql& sql, engine::WorkloadId id, Time now, WorkloadRecord& record);

/// Every run of every pod of one workload, or of those that have not ended if there is no id.
void visit_pod_records(Sql& sql, std::optional<engine::WorkloadId> id, const std::function<void(PodRecord)>& visit);
std::vector<PodRecord> pod_records(Sql& sql, engine::WorkloadId id);

struct EventFilter {
  std::optional<engine::Kind> kind;
  std::string space;
  std::string name;
  std::int64_t most = 0;  ///< Negative for no limit.

  std::string owner;  ///< Only events of the workloads that this user submitted.
};

/// The seqs of the latest that match, oldest first. Empty fields match anything.
std::vector<std::int64_t> find_events(Sql& sql, const EventFilter& filter);
/// It has to exist.
EventRecord event_record(Sql& sql, std::int64_t seq);

/// Gives a finished workload a definition that differs only in its labels and remarks.
void relabel_finished(Sql& sql, engine::WorkloadId id, std::int64_t definition, const Signature& signature);

/// Takes its name from a finished workload; the audit keeps the rest. Returns its uid.
std::string delete_finished(Sql& sql, engine::WorkloadId id, std::string_view reason, const Signature& signature);

/// The finished workload that is next to be deleted, by its own wish or after `retention`, and when.
std::optional<std::pair<Time, engine::WorkloadId>> next_to_expire(Sql& sql, std::optional<Duration> retention);

}  // namespace berth::storage
