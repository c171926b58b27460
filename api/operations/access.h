#pragma once

// Who may do what. Each runs inside a transaction.

#include <berth/access.h>

#include "api/transaction/site_store.h"

namespace berth::api {

Token create_token(SiteStore& core, NewToken request);
std::vector<Token> tokens(SiteStore& core);
void revoke_token(SiteStore& core, std::int64_t id);
void grant(SiteStore& core, Access access);
void revoke_grant(SiteStore& core, const std::string& user);

/// Asks the machine what create_token() and grant() will need to know. It needs no transaction.
void look_up_names(const Access& access, KnownNames& into);

/// Throws Error as Unauthorized.
Access access_by_token(SiteStore& core, const std::string& secret);

/// The user's own grant, else the highest among its groups', else that for "*". With none, it is a submitter.
Access access_by_grant(SiteStore& core, const std::string& user,
                       const std::function<bool(const std::string&)>& is_in_group);

}  // namespace berth::api
