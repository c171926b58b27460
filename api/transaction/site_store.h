#pragma once

#include <berth/executor.h>

#include <functional>
#include <set>

#include "api/auth/caller.h"
#include "api/metrics/counters.h"
#include "api/transaction/clock.h"
#include "api/transaction/pod_files.h"
#include "base/state_folder.h"
#include "engine/snapshot/state.h"
#include "storage/definitions.h"
#include "storage/objects.h"
#include "storage/store.h"

namespace berth::api {

/// What the world must be told, now that it is committed.
struct Effects {
  std::vector<Launch> starts;
  std::vector<Stop> stops;
  std::set<std::string> changed_uids;
  std::vector<Observation> observations;
};

/// The store, with the engine's state kept beside it. The store is the truth: the state is dropped whenever the two
/// might differ, and loaded again when it is next needed.
class SiteStore {
 public:
  explicit SiteStore(const std::string& path);
  SiteStore(const SiteStore&) = delete;
  SiteStore& operator=(const SiteStore&) = delete;
  ~SiteStore();

  /// The state will outlive this object, until the process ends.
  void leave_memory() { leaves_memory_ = true; }

  /// Runs `work` in a transaction and stores what it changed. Inside another write it is a part of that one, and
  /// is undone alone if it throws.
  void write(const std::string& actor, const std::function<void()>& work);

  /// As write(), but on a copy of the state, and nothing is kept.
  void rehearse(const std::string& actor, const std::function<void()>& work);

  /// Runs `work` on one consistent view.
  void read(const std::function<void()>& work);

  // For use inside a transaction.
  engine::State& state();
  storage::Sql& sql() { return store_.sql(); }
  storage::Definitions& definitions() { return definitions_; }
  [[nodiscard]] const storage::Signature& signature() const { return signature_; }

  /// Reads the clock, and sets whom the audit names from here on.
  void sign(std::string actor);
  engine::WorkloadId next_workload_id();

  /// Each sorts after all that were made before it.
  std::string new_uid() { return new_uids(1).front(); }
  std::vector<std::string> new_uids(std::size_t count);

  /// Its logs go once that is committed.
  void delete_finished(engine::WorkloadId id, std::string_view reason);

  /// Stores the engine's changes now, so that queries see them. The work must not refuse anything after that.
  void flush();

  /// For work that has changed the tables behind the state's back.
  void drop_state();

  [[nodiscard]] const Caller& caller() const { return caller_; }
  void set_caller(Caller caller) { caller_ = std::move(caller); }
  Counters& counters() { return counters_; }

  storage::Store& store() { return store_; }
  [[nodiscard]] StateFolder state_folder() const { return StateFolder(store_.path()); }
  PodFileRemover& pod_files() { return pod_files_; }
  Clock& clock() { return clock_; }
  [[nodiscard]] Time now() const { return clock_.now(); }

  /// How often the state has been loaded. What another process did in between has left no effects here.
  [[nodiscard]] std::uint64_t loads() const { return loads_; }

  /// From now on, commits leave effects to be taken.
  void keep_effects() { keeps_effects_ = true; }
  std::set<std::string> take_changed_uids() { return std::exchange(committed_.changed_uids, {}); }
  Effects take_effects() { return std::exchange(committed_, {.changed_uids = take_changed_uids()}); }

 private:
  void transact(storage::Store::Access access, const std::function<void()>& work);
  void rehearse_part(const std::function<void()>& work);
  void write_part(const std::function<void()>& work);
  void note_effects(const engine::Changes& changes);

  PodFileRemover pod_files_;  ///< First, so that the lock is free while it finishes a folder.
  storage::Store store_;
  storage::Definitions definitions_;
  std::unique_ptr<engine::State> state_;
  std::uint64_t stored_revision_ = 0;
  std::uint64_t loads_ = 0;
  Clock clock_;
  storage::Signature signature_;
  Caller caller_;
  Counters counters_;
  bool in_transaction_ = false;
  bool keeps_effects_ = false;
  bool leaves_memory_ = false;
  Effects uncommitted_;
  Effects committed_;
  std::vector<std::string> deleted_uids_;  ///< In this transaction.
};

}  // namespace berth::api
