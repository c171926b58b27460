#include "api/server/readers.h"

namespace berth::api {

void Readers::run(const std::string& user, std::function<void(const Open&)> work, std::function<void()> done) {
  User& own = users_[user];
  own.waiting.push_back({.work = std::move(work), .done = std::move(done)});
  if (own.running + own.waiting.size() <= most_for_a_user) turns_.push_back(user);
  start_next();
}

void Readers::run_on_copy(const std::string& user, std::function<void(const Open&)> work, std::function<void()> done) {
  run(
      user, [this, work = std::move(work)](const Open& /*own*/) { lender_.use_copy(work); }, std::move(done));
}

void Readers::tidy_up() {
  if (lender_.has_copy())
    run(
        "", [this](const Open& /*none*/) { lender_.drop_copy_unless_needed(); }, [] {});
}

void Readers::start_next() {
  for (; running_ < threads && !turns_.empty(); turns_.pop_front()) {
    User& user = users_.at(turns_.front());
    ++user.running;
    ++running_;
    start(turns_.front(), std::move(user.waiting.front()));
    user.waiting.pop_front();
  }
}

void Readers::start(const std::string& user, Query query) {
  if (idle_.empty()) idle_.push_back(std::make_shared<std::optional<SiteStore>>());
  const Connection connection = std::move(idle_.back());
  idle_.pop_back();
  const Open open = [this, &store = *connection]() -> SiteStore& {
    if (!store) store.emplace(path_);
    store->borrow_state_from([this, kept = std::shared_ptr<SiteStore>()](const SiteStore::Look& look) mutable {
      return lender_.lend(look, kept);
    });
    return store.value();
  };
  const auto then = [this, user, connection, done = std::move(query.done)] {
    idle_.push_back(connection);
    --running_;
    User& own = users_.at(user);
    if (--own.running + own.waiting.size() >= most_for_a_user) turns_.push_back(user);
    if (own.running == 0 && own.waiting.empty()) users_.erase(user);
    start_next();
    done();
  };
  auto work = [open, &store = *connection, own = std::move(query.work)] {
    own(open);
    // So that it keeps no copy of the state.
    if (store) store->borrow_state_from({});
  };
  workers_.run(std::move(work), then);
}

}  // namespace berth::api
