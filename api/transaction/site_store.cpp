#include "api/transaction/site_store.h"

#include <sys/random.h>

#include <boost/scope_exit.hpp>
#include <cstdio>

#include "api/transaction/pod_files.h"
#include "storage/load.h"
#include "storage/records.h"
#include "storage/save.h"

extern "C" [[gnu::weak]] void __lsan_ignore_object(const void* object);

namespace berth::api {
namespace {

Error failure(const std::string& path, const storage::Failure& error) {
  return {Error::Code::Unavailable, formatted("{}: {}", path, error.what())};
}

}  // namespace

SiteStore::SiteStore(const std::string& path) try
    : pod_files_(StateFolder(resolved_path(path))), file_(path), definitions_(file_.sql()) {
} catch (const storage::Failure& error) {
  throw failure(path, error);
}

SiteStore::~SiteStore() {
  if (!leaves_memory_) return;
  // On purpose, which is what this tells a leak checker.
  if (__lsan_ignore_object) __lsan_ignore_object(state_.get());
  std::ignore = state_.release();
}

void SiteStore::sign(std::string actor) {
  signature_ = {.at = now(), .actor = std::move(actor)};
  if (state_) state_->begin(signature_.at, signature_.actor);
}

engine::State& SiteStore::state() {
  ensure(access_.has_value(), "the state is used only in a transaction");
  if (!state_) {
    store_wakes_of_dropped_state();
    state_ = std::make_unique<engine::State>(storage::load_site(sql(), definitions_), signature_.at);
    state_->begin(signature_.at, signature_.actor);
    state_->while_busy = [this] { give_way_in_a_write(); };
    stored_revision_ = state_->revision();
    ++loads_;
  }
  return *state_;
}

SiteStore::Loan SiteStore::lend_state(const Look& look) {
  std::unique_lock lock(state_mutex_, std::defer_lock);
  while (!has_been_busy_for_long() && !lock.try_lock_for(readers_patience / 10)) continue;
  if (!lock) return Loan::Busy;
  if (!state_) return Loan::NoState;
  state_->begin(std::max(state_->now(), now()), "");
  look(*state_);
  return Loan::Made;
}

void SiteStore::call_while_busy(std::function<void()> give_way) {
  give_way_ = std::move(give_way);
  sql().while_busy = [this] { give_way_in_a_write(); };
}

void SiteStore::give_way_in_a_write() {
  if (access_ == storage::Store::Access::Write) give_way();
}

void SiteStore::give_way() {
  if (!give_way_) return;
  is_giving_way_ = true;
  give_way_();
  is_giving_way_ = false;
}

void SiteStore::drop_state() {
  definitions_.forget();
  state_.reset();
}

void SiteStore::transact(storage::Store::Access access, const std::function<void()>& work) {
  const std::scoped_lock lock(state_mutex_);
  busy_since_ = Steady::now();
  BOOST_SCOPE_EXIT_ALL(this) { busy_since_ = Steady::time_point::max(); };
  try {
    if (file_.begin(access)) state_.reset();
    access_ = access;
    unstored_wakes_.clear();
    try {
      work();
      const storage::Stamp stamp{.at = signature_.at, .is_set_by_hand = clock_.is_stopped()};
      access == storage::Store::Access::Write ? file_.commit(stamp) : file_.rollback();
      access_.reset();
    } catch (...) {
      access_.reset();
      file_.rollback();
      if (access == storage::Store::Access::Write) drop_state();
      if (listener_) listener_->rolled_back();
      deleted_uids_.clear();
      throw;
    }
  } catch (const storage::Failure& error) {
    file_.forget_pages();
    throw failure(file_.path().string(), error);
  }
}

void SiteStore::undo_state() {
  if (state_ && !state_->undo()) state_.reset();
  if (state_) stored_revision_ = state_->revision();
}

void SiteStore::write_part(const std::function<void()>& work) {
  // Not within the part, which may be undone.
  if (!unstored_wakes_.empty()) state();
  const std::uint64_t revision = state_ ? state_->revision() : 0;
  const std::size_t deleted = deleted_uids_.size();
  const auto wakes = unstored_wakes_;
  const bool sets_mark = state_ && revision == stored_revision_ && !state_->since_mark();
  if (sets_mark) state_->mark();
  sql().begin_part();
  try {
    work();
  } catch (const Error&) {
    if (sets_mark) undo_state();
    if (!sets_mark && state_ && state_->revision() != revision) state_.reset();
    definitions_.forget();
    deleted_uids_.resize(deleted);
    unstored_wakes_ = wakes;
    if (!sql().undo_part()) throw storage::Failure("the transaction was lost");
    throw;
  }
  if (sets_mark && state_) state_->drop_mark();
  // First, since SQLite would keep a copy of each page that the rest changes.
  sql().keep_part();
  try {
    flush();
  } catch (const Error& error) {
    // It is too late to undo this part alone.
    throw storage::Failure(error.what());
  }
}

void SiteStore::run_write(const std::string& actor, const std::function<void()>& work) {
  ensure(!is_giving_way_, "no write begins in the middle of another");
  if (access_) {
    sign(actor);
    return write_part(work);
  }
  transact(storage::Store::Access::Write, [&] {
    sign(actor);
    work();
    if (!state_) store_wakes_of_dropped_state();
    if (state_ && (state_->revision() != stored_revision_ || !unstored_wakes_.empty()))
      store_changes(engine::State::Wakes::Take);
    ensure(!state_ || state_->revision() == stored_revision_, "a commit has every change of the state");
  });
  for (const std::string& uid : std::exchange(deleted_uids_, {})) pod_files_.remove(uid);
  if (listener_) listener_->committed();
}

void SiteStore::rehearse_part(ChangeListener& listener, const std::function<void()>& work) {
  flush();
  state().mark();
  sql().begin_part();
  const auto kept = std::tuple(std::exchange(listener_, &listener), deleted_uids_, unstored_wakes_);
  const auto put_back = [&] {
    std::tie(listener_, deleted_uids_, unstored_wakes_) = kept;
    undo_state();
    definitions_.forget();
    if (!sql().undo_part()) throw storage::Failure("the transaction was lost");
  };
  try {
    work();
  } catch (...) {
    put_back();
    throw;
  }
  put_back();
}

void SiteStore::rehearse(const std::string& actor, ChangeListener& listener, const std::function<void()>& work) {
  const auto signed_work = [&] {
    sign(actor);
    rehearse_part(listener, work);
  };
  access_ ? signed_work() : transact(storage::Store::Access::Rehearse, signed_work);
}

void SiteStore::run_read(const std::function<void()>& work) {
  ensure(!is_giving_way_, "nobody sees a write that is half done");
  if (access_) return work();
  transact(storage::Store::Access::Read, [&] {
    sign("");
    work();
  });
}

std::string SiteStore::head_of_chain() {
  return read([this] { return storage::last_link(sql()).as_head(); });
}

void SiteStore::flush() {
  if (state_ && state_->revision() != stored_revision_) store_changes(engine::State::Wakes::Keep);
}

void SiteStore::store_wakes_of_dropped_state() {
  for (const std::string& queue : unstored_wakes_) storage::save_wake(sql(), queue);
}

void SiteStore::store_changes(engine::State::Wakes wakes) {
  ensure(access_ && access_ != storage::Store::Access::Read, "only a write changes the state");
  const engine::Changes changes = state_->take_changes(wakes);
  unstored_wakes_ = changes.unstored_wakes;
  if (changes.events.size() > 1000) file_.expect_many_writes();
  storage::save(sql(), changes, signature_.at);
  stored_revision_ = state_->revision();
  for (const auto& [id, workload] : changes.retired) {
    if (workload.deletion_requested_at) deleted_uids_.push_back(workload.uid);
  }
  if (listener_) listener_->stored(changes, state_->objects());
}

engine::WorkloadId SiteStore::next_workload_id() {
  const auto& unstored = state().site().workloads;
  const std::int64_t newest = unstored.empty() ? 0 : static_cast<std::int64_t>(unstored.rbegin()->first);
  return engine::WorkloadId{std::max(newest, storage::last_workload_id(sql())) + 1};
}

std::vector<std::string> SiteStore::new_uids(std::size_t count) {
  const std::int64_t last = parse_integer(file_.setting("uid_clock")).value_or(0);
  auto tick = static_cast<std::uint64_t>(std::max(last, std::int64_t{signature_.at.time_since_epoch().count()}));
  file_.set("uid_clock", cat(tick + count));
  // The random half keeps apart the uids of different files, and of a file and its restored copy.
  std::uint64_t chance = 0;
  checked(getrandom(&chance, sizeof chance, 0), "make a uid");

  std::vector<std::string> uids(count);
  for (std::string& uid : uids) {
    std::array<char, 33> digits{};
    std::snprintf(digits.data(), digits.size(), "%016lx%016lx", ++tick, chance);
    uid = digits.data();
    for (const std::size_t dash : {8U, 13U, 18U, 23U}) uid.insert(dash, "-");
  }
  return uids;
}

void SiteStore::delete_finished(engine::WorkloadId id, std::string_view reason) {
  deleted_uids_.push_back(storage::delete_finished(sql(), id, reason, signature_));
}

}  // namespace berth::api
