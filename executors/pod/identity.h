#pragma once

// Keeps root's rights away from anything that a user names.

#include <functional>

#include "base/account.h"

namespace berth::pod {

/// The user whom a pod runs as, where that is not the supervisor's own.
class Identity {
 public:
  /// Throws Error if there is no such user, or this process cannot act as another.
  explicit Identity(const std::string& user);

  [[nodiscard]] const Account& account() const { return account_; }

  /// Does `work` with the user's rights alone. The process must have only one thread.
  void lend(const std::function<void()>& work) const;

  /// For good. Returns false if that fails.
  [[nodiscard]] bool assume() const;

  void give(const std::string& path) const;
  void give(int descriptor) const;

 private:
  Account account_;
  std::vector<gid_t> groups_;
};

/// No identity stands for this process's own user.
inline void as_user(const std::optional<Identity>& user, const std::function<void()>& work) {
  user ? user->lend(work) : work();
}

}  // namespace berth::pod
