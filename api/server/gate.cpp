#include "api/server/gate.h"

#include "api/core/access.h"

namespace berth::api {

Access Gate::access_of(uid_t user) {
  if (user == geteuid()) return {own_name_, Role::Admin};
  if (const auto now = std::chrono::steady_clock::now(); now > forget_at_) {
    known_.clear();
    forget_at_ = now + std::chrono::minutes(1);
  }
  if (!known_.contains(user)) known_[user] = {find_account(cat(user)).value()};
  Known& known = known_[user];
  if (user == 0) return {known.account.name, Role::Admin};

  const auto is_in_group = [&](const std::string& group) {
    if (!known.groups.contains(group)) known.groups[group] = contains(groups_of(known.account), find_group(group));
    return known.groups[group];
  };
  Access access;
  core_.read([&] { access = access_by_grant(core_, known.account.name, is_in_group); });
  return access;
}

Caller Gate::identify(const http::Exchange& exchange) {
  constexpr std::string_view scheme = "bearer ";
  const std::string given = http::field(exchange.request().headers, "authorization");
  Caller caller;
  if (lowercase(given).starts_with(scheme)) {
    core_.read([&] { caller.access = access_by_token(core_, std::string(trim(given.substr(scheme.size())))); });
  } else if (const auto user = exchange.peer_user(); user && given.empty()) {
    caller.access = access_of(*user);
  } else {
    throw Error(Error::Code::Unauthorized,
                "this needs a bearer token, as in BERTH_TOKEN; an admin makes one with `berth token create`");
  }
  caller.server_can_run_its_jobs = geteuid() == 0 || caller.access.user == own_name_;
  return caller;
}

}  // namespace berth::api
