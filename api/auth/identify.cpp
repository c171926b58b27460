#include "api/auth/identify.h"

#include "http/secrets.h"
#include "storage/access.h"

namespace berth::api {

std::string hash_of(const std::string& secret) { return hex(sha256(secret)); }

bool has_expired(const Token& token, Time now) { return parse_time(token.expires_at).value_or(Time::max()) <= now; }

Access access_by_token(SiteStore& store, const std::string& secret) {
  auto found = storage::list_tokens(store.sql(), hash_of(secret));
  if (found.empty()) throw Error(Error::Code::Unauthorized, "the token is unknown, or has been revoked");
  Token& token = found.front();
  if (has_expired(token, store.now())) {
    throw Error(Error::Code::Unauthorized, formatted("the token expired at {}", token.expires_at));
  }
  if (token.access.user.empty()) token.access.user = cat("token/", token.id);
  return token.access;
}

Access access_by_grant(SiteStore& store, const std::string& user,
                       const std::function<bool(const std::string&)>& is_in_group) {
  Access access{.role = Role::Submitter};
  std::pair<int, Role> best{0, Role::None};
  for (Access& each : storage::list_grants(store.sql())) {
    const bool by_group = each.user.starts_with('@') && is_in_group(each.user.substr(1));
    const std::pair rank(each.user == user ? 3 : by_group ? 2 : each.user == "*" ? 1 : 0, each.role);
    if (rank.first == 0 || rank <= best) continue;
    best = rank;
    access = std::move(each);
  }
  access.user = user;
  return access;
}

Access access_of_job(SiteStore& store, const std::string& user, const std::string& space) {
  const auto grants = storage::list_grants(store.sql());
  const Access* own = find_by(grants, &Access::user, user);
  const bool may_submit = !own || own->role == Role::Submitter || own->role == Role::Admin;
  return {.user = user,
          .role = may_submit ? Role::Submitter : own->role,
          .namespaces = {space},
          .max_priority = own ? own->max_priority : 0};
}

}  // namespace berth::api
