#pragma once

// Lets the reading threads see the engine's state, also while a long write has the scheduler's own half changed.

#include "api/transaction/site_store.h"

namespace berth::api {

/// For such a write it loads one copy of what has been committed, which all readers share. Any thread may call it.
class StateLender {
 public:
  explicit StateLender(SiteStore& owner) : owner_(owner), path_(owner.file().path()) {}

  /// Returns false, without a look, if the owner has no state to lend. A transaction that has had the copy keeps it in
  /// `kept`, or a run of long writes would have it loaded anew for each look.
  bool lend(const SiteStore::Look& look, std::shared_ptr<SiteStore>& kept);

  /// One at a time. `work` is given a way to open the copy, which may throw.
  void use_copy(const std::function<void(const std::function<SiteStore&()>&)>& work);
  [[nodiscard]] bool has_copy() const { return has_copy_; }
  void drop_copy_unless_needed();

 private:
  SiteStore& owner_;
  std::string path_;
  std::mutex copy_mutex_;
  std::shared_ptr<SiteStore> copy_;
  std::atomic<bool> has_copy_ = false;
};

}  // namespace berth::api
