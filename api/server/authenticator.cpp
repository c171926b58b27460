#include "api/server/authenticator.h"

#include "api/auth/identify.h"
#include "http/secrets.h"

namespace berth::api {
namespace {

/// A bearer token, or one that is given as the password of the user "token".
std::string token_in(const std::string& authorization) {
  constexpr std::string_view user = "token:";
  const std::string scheme = lowercase(authorization.substr(0, authorization.find(' ')));
  std::string rest(trim(std::string_view(authorization).substr(scheme.size())));
  if (scheme == "bearer" && !rest.empty()) return rest;
  const std::string login = scheme == "basic" ? http::from_base64(rest).value_or("") : "";
  if (login.starts_with(user)) return login.substr(user.size());
  throw Error(Error::Code::Unauthorized,
              "this needs a bearer token, as in BERTH_TOKEN; an admin makes one with `berth token create`");
}

}  // namespace

void Authenticator::identify(const http::ExchangePtr& exchange, Handlers handlers) {
  std::optional<Access> access;
  std::vector<std::string> granted_groups;
  std::string job_uid;
  try {
    access = access_of(*exchange, granted_groups, job_uid);
  } catch (const Error& error) {
    return handlers.refused(error);
  }
  if (access) {
    Caller caller(*access, geteuid() == 0 || access->user == own_name_);
    caller.job_uid = std::move(job_uid);
    return handlers.known(std::move(caller));
  }

  const uid_t user = exchange->peer_user().value();
  waiters_[user].push_back({.exchange = exchange, .handlers = std::move(handlers)});
  if (waiters_[user].size() == 1) look_up(user, std::move(granted_groups));
}

std::optional<Access> Authenticator::access_of(const http::Exchange& exchange, std::vector<std::string>& granted_groups,
                                               std::string& job_uid) {
  const std::string given = http::field(exchange.request().headers, "authorization");
  if (const auto user = exchange.peer_user(); user && given.empty()) return access_of(*user, granted_groups);
  const std::string secret = token_in(given);
  SiteStore& store = gate_.committed();
  const auto job = store.read([&] { return credentials_.identify(store, secret); });
  if (!job) return store.read([&] { return access_by_token(store, secret); });
  job_uid = job->workload_uid;
  // On the socket, the kernel vouches for the user, who then has the same rights as outside the job.
  if (const auto user = exchange.peer_user()) {
    auto own = access_of(*user, granted_groups);
    if (!own) return std::nullopt;
    if (!contains(own->namespaces, job->space)) own->namespaces.push_back(job->space);
    if (own->user == job->user && (own->role == Role::Admin || own->role == Role::Submitter)) return own;
  }
  return store.read([&] { return access_of_job(store, job->user, job->space); });
}

std::optional<Access> Authenticator::access_of(uid_t user, std::vector<std::string>& granted_groups) {
  if (user == geteuid()) return Access{.user = own_name_, .role = Role::Admin};
  const Person& person = people_[user];
  bool is_known = person.good_until > std::chrono::steady_clock::now();
  const auto is_in_group = [&](const std::string& group) {
    const bool* is_member = lookup(person.groups, granted_groups.emplace_back(group));
    is_known = is_known && is_member;
    return is_member && *is_member;
  };
  Access access{.user = person.name, .role = Role::Admin};
  SiteStore& store = gate_.committed();
  if (user != 0) store.read([&] { access = access_by_grant(store, person.name, is_in_group); });
  return is_known ? std::optional(access) : std::nullopt;
}

Authenticator::Person Authenticator::ask_machine(uid_t user, const std::vector<std::string>& groups) {
  const Account account = find_account(cat(user)).value();
  const std::vector<gid_t> own = groups.empty() ? std::vector<gid_t>() : groups_of(account);
  Person person{account.name};
  for (const std::string& group : groups) person.groups[group] = contains(own, find_group(group));
  person.good_until = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  return person;
}

void Authenticator::look_up(uid_t user, std::vector<std::string> groups) {
  const auto answer = std::make_shared<std::variant<Person, Error>>();
  const auto ask = [answer, user, groups = std::move(groups)] {
    try {
      *answer = ask_machine(user, groups);
    } catch (const std::exception& error) {
      *answer = Error(Error::Code::Unavailable, error.what());
    }
  };
  lookups_.run(ask, [this, answer, user] {
    const Error* failure = std::get_if<Error>(answer.get());
    if (!failure) people_[user] = std::get<Person>(*answer);
    for (auto& [exchange, handlers] : std::exchange(waiters_[user], {}))
      failure ? handlers.refused(*failure) : identify(exchange, std::move(handlers));
  });
}

}  // namespace berth::api
