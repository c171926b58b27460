#pragma once

// The file with the engine's state kept beside it, and the three kinds of transaction on both. The file is the truth:
// the state is dropped whenever the two might differ, and loaded again when it is next needed.

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>

#include "api/transaction/clock.h"
#include "api/transaction/pod_files.h"
#include "engine/snapshot/state.h"
#include "storage/definitions.h"
#include "storage/objects.h"
#include "storage/store.h"

namespace berth::api {

/// Hears of the engine's changes as they are stored, and then of what became of their transaction.
class ChangeListener {
 public:
  virtual ~ChangeListener() = default;
  virtual void stored(const engine::Changes& changes, const engine::Objects& objects) = 0;
  virtual void committed() {}
  virtual void rolled_back() {}
};

class SiteStore {
  using Work = std::function<void()>;
  using Steady = std::chrono::steady_clock;

  static auto result_of(const auto& work, const auto& run) {
    if constexpr (std::is_void_v<decltype(work())>) {
      run(work);
    } else {
      std::optional<decltype(work())> result;
      run([&] { result.emplace(work()); });
      return std::move(result).value();
    }
  }

 public:
  explicit SiteStore(const std::string& path);
  SiteStore(const SiteStore&) = delete;
  SiteStore& operator=(const SiteStore&) = delete;
  ~SiteStore();

  /// Runs `work` in a transaction, stores what it changed, and returns its result. Inside another write it is a part of
  /// that one, and is undone alone if it throws.
  auto write(const std::string& actor, const auto& work) {
    return result_of(work, [&](const Work& plain) { run_write(actor, plain); });
  }
  /// Runs `work` on one consistent view, and returns its result.
  auto read(const auto& work) {
    return result_of(work, [&](const Work& plain) { run_read(plain); });
  }
  /// As write(), but nothing is kept, and only this listener hears of it.
  void rehearse(const std::string& actor, ChangeListener& listener, const std::function<void()>& work);

  /// As `berth verify --print-head` gives it. Call it outside a transaction.
  std::string head_of_chain();

  using Look = std::function<void(engine::State&)>;
  enum class Loan : std::uint8_t { Made, Busy, NoState };
  /// How long a read waits for a transaction, before it gets the state from elsewhere.
  static constexpr std::chrono::milliseconds readers_patience{100};
  /// For other threads. It has the look in between this store's transactions, unless one of them takes long.
  Loan lend_state(const Look& look);
  [[nodiscard]] bool has_been_busy_for_long() const { return Steady::now() - readers_patience > busy_since_.load(); }
  /// From now on visit_state() asks this first, which returns whether it has had the look.
  void borrow_state_from(std::function<bool(const Look&)> lender) { lender_ = std::move(lender); }

  /// It is called now and then during a long write, and must not use this store.
  void call_while_busy(std::function<void()> give_way);
  /// Calls that, for other work that takes long.
  void give_way();

  // For use inside a transaction.
  engine::State& state();
  /// For a short look, which need not load the site. The state may be newer than the transaction.
  auto visit_state(const auto& look) {
    engine::State* seen = nullptr;
    const auto run = [&](const Work& plain) {
      const Look at = [&](engine::State& given) {
        seen = &given;
        plain();
      };
      if (!lender_ || !lender_(at)) at(state());
    };
    return result_of([&] { return look(*seen); }, run);
  }
  storage::Sql& sql() { return file_.sql(); }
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

  storage::Store& file() { return file_; }
  [[nodiscard]] StateFolder state_folder() const { return StateFolder(file_.path()); }
  PodFileRemover& pod_files() { return pod_files_; }
  Clock& clock() { return clock_; }
  [[nodiscard]] Time now() const { return clock_.now(); }

  void listen(ChangeListener& listener) { listener_ = &listener; }
  /// How often the state has been loaded. No listener has heard of what another process did in between.
  [[nodiscard]] std::uint64_t loads() const { return loads_; }
  /// The state will outlive this object, until the process ends.
  void leave_memory() { leaves_memory_ = true; }

  /// What the executor of this process can do, as in Executor. It is copied, since a program that embeds berth may
  /// destroy its executor and go on.
  struct Abilities {
    bool reaches_into_pods = false;
    bool runs_hooks = false;
    bool uses_all_images = false;
    std::function<std::string()> why_no_images;  ///< Call it only in a server. It may be null.
  } executor;

  /// Where this process listens for clients; empty if not on a port.
  struct Address {
    std::string url;
    std::string certificate;
  } address;

 private:
  void run_write(const std::string& actor, const Work& work);
  void run_read(const Work& work);
  void transact(storage::Store::Access access, const Work& work);
  void rehearse_part(ChangeListener& listener, const Work& work);
  void write_part(const Work& work);
  void undo_state();
  void store_changes(engine::State::Wakes wakes);
  void store_wakes_of_dropped_state();
  void give_way_in_a_write();

  PodFileRemover pod_files_;  ///< First, so that the lock is free while it finishes a folder.
  storage::Store file_;
  storage::Definitions definitions_;
  std::unique_ptr<engine::State> state_;
  std::timed_mutex state_mutex_;  ///< Held for each transaction, against those who borrow the state.
  std::atomic<Steady::time_point> busy_since_ = Steady::time_point::max();
  std::function<bool(const Look&)> lender_;
  std::function<void()> give_way_;
  bool is_giving_way_ = false;
  std::uint64_t stored_revision_ = 0;
  std::vector<std::string> unstored_wakes_;  ///< In this transaction.
  std::uint64_t loads_ = 0;
  Clock clock_;
  storage::Signature signature_;
  ChangeListener* listener_ = nullptr;
  std::optional<storage::Store::Access> access_;  ///< Of the transaction, while there is one.
  bool leaves_memory_ = false;
  std::vector<std::string> deleted_uids_;  ///< In this transaction.
};

}  // namespace berth::api
