#include "storage/access.h"

#include "base/json.h"
#include "storage/word_list.h"

namespace berth::storage {
namespace {

Access read_access(Rows& row) {
  return {
      .user = row.text(), .role = row.named<Role>(), .namespaces = words_in(row.view()), .max_priority = row.small()};
}

void record_access(Sql& sql, std::string_view kind, const std::string& name, EventAction action, const Access* access,
                   const Signature& signature) {
  const std::string detail = !access ? ""
                                     : Json{{"user", access->user},
                                            {"role", name_of(access->role)},
                                            {"namespaces", access->namespaces},
                                            {"maxPriority", access->max_priority}}
                                           .dump();
  sql.run("INSERT INTO events (at, actor, action, detail, kind, name) VALUES (?, ?, ?, ?, ?, ?)", signature.at,
          signature.actor, action, OrNull{detail}, kind, name);
}

}  // namespace

std::vector<Access> list_grants(Sql& sql) {
  std::vector<Access> grants;
  for (Rows rows = sql.query("SELECT user, role, namespaces, max_priority FROM grants"); rows.next();)
    grants.push_back(read_access(rows));
  return grants;
}

void put_grant(Sql& sql, const Access& grant, const Signature& signature) {
  sql.run("INSERT OR REPLACE INTO grants VALUES (?, ?, ?, ?)", grant.user, grant.role, word_list(grant.namespaces),
          grant.max_priority);
  record_access(sql, "Grant", grant.user, EventAction::Updated, &grant, signature);
}

bool delete_grant(Sql& sql, const std::string& user, const Signature& signature) {
  sql.run("DELETE FROM grants WHERE user = ?", user);
  if (sql.changed_rows() == 0) return false;
  record_access(sql, "Grant", user, EventAction::Deleted, nullptr, signature);
  return true;
}

std::vector<Token> list_tokens(Sql& sql, const std::string& hash) {
#define SELECT_TOKENS                                                                                                 \
  "SELECT id, user, role, namespaces, max_priority, created_by, created_at, expires_at FROM tokens WHERE revoked_at " \
  "IS NULL"
  Rows row = hash.empty() ? sql.query(SELECT_TOKENS) : sql.query(SELECT_TOKENS " AND hash = ?", hash);
  std::vector<Token> tokens;
  while (row.next())
    tokens.push_back({.id = row.integer(),
                      .access = read_access(row),
                      .created_by = row.text(),
                      .created_at = row.text(),
                      .expires_at = row.text()});
  return tokens;
}

void add_token(Sql& sql, const Access& access, const std::string& hash, std::optional<Time> expires_at,
               const Signature& signature) {
  sql.run("INSERT INTO tokens VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, NULL)", hash, access.user, access.role,
          word_list(access.namespaces), access.max_priority, signature.actor, signature.at, expires_at);
  record_access(sql, "Token", cat(sql.inserted_id()), EventAction::Created, &access, signature);
}

bool revoke_token(Sql& sql, std::int64_t id, const Signature& signature) {
  sql.run("UPDATE tokens SET revoked_at = ? WHERE id = ? AND revoked_at IS NULL", signature.at, id);
  if (sql.changed_rows() == 0) return false;
  record_access(sql, "Token", cat(id), EventAction::Deleted, nullptr, signature);
  return true;
}

std::optional<Receipt> find_receipt(Sql& sql, const std::string& actor, const std::string& key) {
  Rows row = sql.query("SELECT digest, result FROM receipts WHERE (actor, key) = (?, ?)", actor, key);
  return row.next() ? std::optional(Receipt{.digest = row.integer(), .result = row.text()}) : std::nullopt;
}

void add_receipt(Sql& sql, const std::string& key, const Receipt& receipt, const Signature& signature) {
  sql.run("INSERT INTO receipts VALUES (?, ?, ?, ?, ?)", signature.actor, key, receipt.digest, receipt.result,
          signature.at);
}

}  // namespace berth::storage
