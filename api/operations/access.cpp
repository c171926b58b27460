#include "api/operations/access.h"

#include <berth/account.h>

#include "base/names.h"
#include "http/secrets.h"
#include "storage/access.h"

namespace berth::api {
namespace {

std::string hash_of(const std::string& secret) { return http::hex(http::sha256(secret)); }

void check_namespaces(const Access& access) {
  for (const std::string& space : access.namespaces) {
    if (space != "*" && !dns_label.accepts(space))
      throw Error(Error::Code::Invalid, cat("\"", space, "\" is not the name of a namespace"));
  }
}

bool has_expired(const Token& token, Time now) { return parse_time(token.expires_at).value_or(Time::max()) <= now; }

/// Its role suggests that it can do little.
void add_warning(Token& token, Time now) {
  if (token.access.role != Role::Submitter || token.access.user != "root" || has_expired(token, now)) return;
  token.warning =
      cat("THE JOBS OF TOKEN ", token.id, " RUN AS ROOT, so whoever has it can take over this machine and the site; ",
          "make one with --user NAME, and then: berth token revoke ", token.id);
}

/// As the machine spells it, since that is what workloads are recorded under.
std::string known_user(KnownNames names, const std::string& given) {
  const auto account = names.user(given);
  if (!account) throw Error(Error::Code::NotFound, cat("this machine has no user ", given));
  return account->name;
}

}  // namespace

Token create_token(SiteStore& core, NewToken request) {
  constexpr std::int64_t longest_seconds = std::int64_t{100} * 365 * 86400;
  Access& access = request.access;
  const auto& lifetime = request.expires_in_seconds;
  if (lifetime && (*lifetime < 1 || *lifetime > longest_seconds))
    throw Error(Error::Code::Invalid, "--expires: a token lasts from a second to 100 years");
  check_namespaces(access);
  if (access.role == Role::Submitter || access.role == Role::Admin) {
    access.user = access.user.empty() ? core.signature().actor : known_user(core.caller().known_names, access.user);
  }
  access.user = valid_text(access.user);
  const std::string secret = "berth_" + http::hex(http::random_bytes(32));
  const auto expiry = lifetime ? std::optional(core.signature().at + Seconds(*lifetime)) : std::nullopt;
  storage::add_token(core.sql(), access, hash_of(secret), expiry, core.signature());
  Token token = storage::list_tokens(core.sql(), hash_of(secret)).at(0);
  token.secret = secret;
  add_warning(token, core.now());
  return token;
}

std::vector<Token> tokens(SiteStore& core) {
  std::vector<Token> all = storage::list_tokens(core.sql());
  for (Token& token : all) add_warning(token, core.now());
  return all;
}

void look_up_names(const Access& access, KnownNames& into) {
  if (access.user.empty() || access.user == "*") return;
  if (access.user.starts_with('@')) into.group(access.user.substr(1));
  into.user(access.user);
}

void revoke_token(SiteStore& core, std::int64_t id) {
  if (!storage::revoke_token(core.sql(), id, core.signature()))
    throw Error(Error::Code::NotFound, cat("there is no token ", id));
}

void grant(SiteStore& core, Access access) {
  check_namespaces(access);
  if (access.user.starts_with('@') && !KnownNames(core.caller().known_names).group(access.user.substr(1))) {
    throw Error(Error::Code::NotFound, cat("this machine has no group ", access.user.substr(1)));
  }
  if (access.user != "*" && !access.user.starts_with('@'))
    access.user = known_user(core.caller().known_names, access.user);
  storage::put_grant(core.sql(), access, core.signature());
}

void revoke_grant(SiteStore& core, const std::string& user) {
  if (!storage::delete_grant(core.sql(), user, core.signature()))
    throw Error(Error::Code::NotFound, cat(user, " has no grant"));
}

Access access_by_token(SiteStore& core, const std::string& secret) {
  auto found = storage::list_tokens(core.sql(), hash_of(secret));
  if (found.empty()) throw Error(Error::Code::Unauthorized, "the token is unknown, or has been revoked");
  Token& token = found.front();
  if (has_expired(token, core.now())) {
    throw Error(Error::Code::Unauthorized, cat("the token expired at ", token.expires_at));
  }
  if (token.access.user.empty()) token.access.user = cat("token/", token.id);
  return token.access;
}

Access access_by_grant(SiteStore& core, const std::string& user,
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
