#include "storage/access.h"
#include "api/auth/identify.h"
#include "api/operations/operations.h"
#include "base/account.h"
#include "base/names.h"
#include "http/secrets.h"

namespace berth::api {
namespace {

void check_namespaces(const Access& access) {
  for (const std::string& space : access.namespaces) {
    if (space != "*" && !dns_label.accepts(space))
      throw Error(Error::Code::Invalid, formatted("\"{}\" is not the name of a namespace", space));
  }
}

/// Its role suggests that it can do little.
void add_warning(Token& token, Time now) {
  if (token.access.role != Role::Submitter || token.access.user != "root" || has_expired(token, now)) return;
  token.warning = formatted(
      "THE JOBS OF TOKEN {} RUN AS ROOT, so whoever has it can take over this machine and the site; make one with "
      "--user NAME, and then: berth token revoke {}",
      token.id, token.id);
}

/// As the machine spells it, since that is what workloads are recorded under.
std::string known_user(KnownNames names, const std::string& given) {
  const auto account = names.user(given);
  if (!account) throw Error(Error::Code::NotFound, formatted("this machine has no user {}", given));
  return account->name;
}

}  // namespace

Token create_token(SiteStore& store, const Caller& caller, const NewToken& request) {
  constexpr std::int64_t longest_seconds = std::int64_t{100} * 365 * 86400;
  Access access = request.access;
  const auto& lifetime = request.expires_in_seconds;
  if (lifetime && (*lifetime < 1 || *lifetime > longest_seconds))
    throw Error(Error::Code::Invalid, "--expires: a token lasts from a second to 100 years");
  if (request.with_address && store.address.url.empty())
    throw Error(Error::Code::Conflict,
                "kubectl needs a server that listens on a port; start one with: berth serve --listen HOST:PORT");
  check_namespaces(access);
  if (access.role == Role::Submitter || access.role == Role::Admin) {
    access.user = access.user.empty() ? store.signature().actor : known_user(caller.known_names, access.user);
  }
  access.user = valid_text(access.user);
  const std::string secret = "berth_" + hex(http::random_bytes(32));
  const auto expiry = lifetime ? std::optional(store.signature().at + Seconds(*lifetime)) : std::nullopt;
  storage::add_token(store.sql(), access, hash_of(secret), expiry, store.signature());
  Token token = storage::list_tokens(store.sql(), hash_of(secret)).at(0);
  token.secret = secret;
  if (request.with_address)
    std::tie(token.server, token.certificate) = std::tuple(store.address.url, http::base64(store.address.certificate));
  add_warning(token, store.now());
  return token;
}

std::vector<Token> tokens(SiteStore& store, const Caller& /*caller*/) {
  std::vector<Token> all = storage::list_tokens(store.sql());
  for (Token& token : all) add_warning(token, store.now());
  return all;
}

void revoke_token(SiteStore& store, const Caller& /*caller*/, const std::int64_t& id) {
  if (!storage::revoke_token(store.sql(), id, store.signature()))
    throw Error(Error::Code::NotFound, formatted("there is no token {}", id));
}

void grant(SiteStore& store, const Caller& caller, const Access& request) {
  Access access = request;
  check_namespaces(access);
  if (access.user.starts_with('@') && !KnownNames(caller.known_names).group(access.user.substr(1))) {
    throw Error(Error::Code::NotFound, formatted("this machine has no group {}", access.user.substr(1)));
  }
  if (access.user != "*" && !access.user.starts_with('@')) access.user = known_user(caller.known_names, access.user);
  storage::put_grant(store.sql(), access, store.signature());
}

void revoke_grant(SiteStore& store, const Caller& /*caller*/, const std::string& user) {
  if (!storage::delete_grant(store.sql(), user, store.signature()))
    throw Error(Error::Code::NotFound, formatted("{} has no grant", user));
}

std::vector<Access> grants(SiteStore& store, const Caller& /*caller*/) { return storage::list_grants(store.sql()); }

Access whoami(SiteStore& /*store*/, const Caller& caller) {
  Access access = caller.access;
  access.user = caller.name();
  return access;
}

}  // namespace berth::api
