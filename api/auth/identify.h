#pragma once

// From a token or a Unix user to what it may do. Call these inside a transaction.

#include <berth/access.h>

#include "api/transaction/site_store.h"

namespace berth::api {

/// What the file keeps of a secret.
std::string hash_of(const std::string& secret);
bool has_expired(const Token& token, Time now);

/// Throws Error as Unauthorized.
Access access_by_token(SiteStore& store, const std::string& secret);

/// The user's own grant, else the highest among its groups', else that for "*". With none, it is a submitter.
Access access_by_grant(SiteStore& store, const std::string& user,
                       const std::function<bool(const std::string&)>& is_in_group);

/// A job's credential alone makes a submitter in the job's namespace. A grant to its user by name sets the highest
/// priority, or takes the right away.
Access access_of_job(SiteStore& store, const std::string& user, const std::string& space);

}  // namespace berth::api
