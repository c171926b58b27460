#pragma once

// Grants, tokens, and the keys of requests that must not be done twice.

#include <berth/access.h>

#include "base/vocabulary.h"
#include "storage/objects.h"

namespace berth {}  // namespace berth

namespace berth::storage {

// Each change records its own event. A removal returns false if there is no such thing.
std::vector<Access> list_grants(Sql& sql);
void put_grant(Sql& sql, const Access& grant, const Signature& signature);
bool delete_grant(Sql& sql, const std::string& user, const Signature& signature);

/// Those that are not revoked. With a hash, only that one.
std::vector<Token> list_tokens(Sql& sql, const std::string& hash = "");
void add_token(Sql& sql, const Access& access, const std::string& hash, std::optional<Time> expires_at,
               const Signature& signature);
bool revoke_token(Sql& sql, std::int64_t id, const Signature& signature);

struct Receipt {
  std::int64_t digest = 0;  ///< Of the request.
  std::string result;
};

std::optional<Receipt> find_receipt(Sql& sql, const std::string& actor, const std::string& key);
void add_receipt(Sql& sql, const std::string& key, const Receipt& receipt, const Signature& signature);

}  // namespace berth::storage
