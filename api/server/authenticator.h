#pragma once

// The first step of every request.

#include "api/auth/caller.h"
#include "api/auth/job_credential.h"
#include "api/server/step_gate.h"
#include "api/server/workers.h"
#include "base/account.h"
#include "http/listener.h"

namespace berth::api {

/// Tells who is calling: by the token if there is one, and else by the peer of the Unix socket. The machine's list of
/// users may lie on a slow directory server, so it is asked on other threads, and only that caller waits.
class Authenticator {
 public:
  struct Handlers {
    std::function<void(Caller)> known;
    std::function<void(const Error&)> refused;
  };

  Authenticator(StepGate& gate, Workers& lookups, JobCredentials credentials)
      : gate_(gate), lookups_(lookups), credentials_(std::move(credentials)), own_name_(user_name(geteuid())) {}

  /// Calls one of the handlers: at once, unless the user has to be looked up.
  void identify(const http::ExchangePtr& exchange, Handlers handlers);

 private:
  /// What the machine has said of a user. Each look-up starts a process, so it is kept for a minute.
  struct Person {
    std::string name;
    ByName<bool> groups;  ///< Whether it is a member, of those that have a grant.
    std::chrono::steady_clock::time_point good_until;
  };

  struct Waiter {
    http::ExchangePtr exchange;
    Handlers handlers;
  };

  /// Nothing if the user has to be looked up first, with the groups that it adds to `granted_groups`.
  std::optional<Access> access_of(const http::Exchange& exchange, std::vector<std::string>& granted_groups,
                                  std::string& job_uid);
  std::optional<Access> access_of(uid_t user, std::vector<std::string>& granted_groups);
  void look_up(uid_t user, std::vector<std::string> groups);
  static Person ask_machine(uid_t user, const std::vector<std::string>& groups);

  StepGate& gate_;
  Workers& lookups_;
  JobCredentials credentials_;
  std::string own_name_;
  std::map<uid_t, Person> people_;
  std::map<uid_t, std::vector<Waiter>> waiters_;
};

}  // namespace berth::api
