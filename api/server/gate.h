#pragma once

#include <berth/account.h>

#include "api/core/core.h"
#include "http/listener.h"

namespace berth::api {

/// Tells who is calling: by the token if there is one, and else by the peer of the Unix socket.
class Gate {
 public:
  explicit Gate(Core& core) : core_(core), own_name_(user_name(geteuid())) {}

  /// Throws Error as Unauthorized.
  Caller identify(const http::Exchange& exchange);

 private:
  struct Known {
    Account account;
    ByName<bool> groups;  ///< Those that have been asked about.
  };

  Access access_of(uid_t user);

  Core& core_;
  std::string own_name_;

  /// Each look-up starts a process, so they are kept for a minute.
  std::map<uid_t, Known> known_;
  std::chrono::steady_clock::time_point forget_at_;
};

}  // namespace berth::api
