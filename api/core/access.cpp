#include "api/core/access.h"

#include <berth/account.h>

#include "http/secrets.h"
#include "manifests/names.h"
#include "storage/access.h"

namespace berth::api {
namespace {

std::string hash_of(const std::string& secret) { return http::hex(http::sha256(secret)); }

void check_namespaces(const Access& access) {
  for (const std::string& space : access.namespaces) {
    if (space != "*" && !manifests::dns_label.accepts(space))
      throw Error(Error::Code::Invalid, cat("\"", space, "\" is not the name of a namespace"));
  }
}

/// As the machine spells it, since that is what workloads are recorded under.
std::string known_user(const std::string& given) {
  const auto account = find_account(given);
  if (!account) throw Error(Error::Code::NotFound, cat("this machine has no user ", given));
  return account->name;
}

}  // namespace

Token create_token(Core& core, NewToken request) {
  constexpr std::int64_t longest_seconds = std::int64_t{100} * 365 * 86400;
  Access& access = request.access;
  const auto& lifetime = request.expires_in_seconds;
  if (lifetime && (*lifetime < 1 || *lifetime > longest_seconds))
    throw Error(Error::Code::Invalid, "--expires: a token lasts from a second to 100 years");
  check_namespaces(access);
  if (access.role == Role::Submitter || access.role == Role::Admin) {
    access.user = access.user.empty() ? core.signature().actor : known_user(access.user);
  }
  access.user = manifests::valid_text(access.user);
  const std::string secret = "berth_" + http::hex(http::random_bytes(32));
  const auto expiry = lifetime ? std::optional(core.signature().at + engine::Seconds(*lifetime)) : std::nullopt;
  storage::add_token(core.sql(), access, hash_of(secret), expiry, core.signature());
  Token token = storage::list_tokens(core.sql(), hash_of(secret)).at(0);
  token.secret = secret;
  return token;
}

void revoke_token(Core& core, std::int64_t id) {
  if (!storage::revoke_token(core.sql(), id, core.signature()))
    throw Error(Error::Code::NotFound, cat("there is no token ", id));
}

void grant(Core& core, Access access) {
  check_namespaces(access);
  if (access.user.starts_with('@') && !find_group(access.user.substr(1))) {
    throw Error(Error::Code::NotFound, cat("this machine has no group ", access.user.substr(1)));
  }
  if (access.user != "*" && !access.user.starts_with('@')) access.user = known_user(access.user);
  storage::put_grant(core.sql(), access, core.signature());
}

void revoke_grant(Core& core, const std::string& user) {
  if (!storage::delete_grant(core.sql(), user, core.signature()))
    throw Error(Error::Code::NotFound, cat(user, " has no grant"));
}

Access access_by_token(Core& core, const std::string& secret) {
  auto found = storage::list_tokens(core.sql(), hash_of(secret));
  if (found.empty()) throw Error(Error::Code::Unauthorized, "the token is unknown, or has been revoked");
  Token& token = found.front();
  if (engine::parse_time(token.expires_at).value_or(engine::Time::max()) <= core.now()) {
    throw Error(Error::Code::Unauthorized, cat("the token expired at ", token.expires_at));
  }
  if (token.access.user.empty()) token.access.user = cat("token/", token.id);
  return token.access;
}

Access access_by_grant(Core& core, const std::string& user,
                       const std::function<bool(const std::string&)>& is_in_group) {
  Access access{.role = Role::Submitter};
  std::pair<int, Role> best{0, Role::None};
  for (Access& each : storage::list_grants(core.sql())) {
    const bool by_group = each.user.starts_with('@') && is_in_group(each.user.substr(1));
    const std::pair rank(each.user == user ? 3 : by_group ? 2 : each.user == "*" ? 1 : 0, each.role);
    if (rank.first == 0 || rank <= best) continue;
    best = rank;
    access = std::move(each);
  }
  access.user = user;
  return access;
}

}  // namespace berth::api
