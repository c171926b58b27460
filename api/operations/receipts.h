#pragma once

// Idempotency keys, with which a client that got no answer can safely ask again.

#include "api/transaction/site_store.h"
#include "base/digest.h"
#include "base/public_json.h"
#include "storage/access.h"

namespace berth::api {

/// Of an Apply and of a Job.
inline constexpr auto fields_of_format_1 =
    named("files", "space", "keep_status", "force", "dry_run", "create_only", "idempotency_key", "name", "queue",
          "command", "image", "directory", "base_environment", "environment_file", "environment", "pods", "resources",
          "flavors", "priority", "time_limit_seconds", "grace_seconds", "required_level", "preferred_level", "slices",
          "name_stem", "script", "retries", "after", "array", "array_limit", "output_file", "error_file", "attended");

/// Does the work, unless the request has an idempotency key under which it was done before.
template <class Result>
Result only_once(SiteStore& store, const auto& request, const std::function<Result()>& work) {
  constexpr std::size_t longest_key = 255;
  const std::string& key = request.idempotency_key;
  if (key.empty()) return work();
  if (key.size() > longest_key)
    throw Error(Error::Code::Invalid, formatted("an idempotency key has at most {} bytes", longest_key));

  std::string packed;
  // What merely comes from the caller's shell does not make it another request.
  Json asked = to_tree(request);
  for (const char* key_of_shell : {"umask", "limits", "sealed_environment"}) asked.erase(key_of_shell);
  // Nor does a field that the release which wrote the receipt did not have.
  const Json defaults = to_tree(std::remove_cvref_t<decltype(request)>());
  std::erase_if(asked.get_ref<Json::object_t&>(), [&](const auto& field) {
    return !contains(fields_of_format_1, field.first) && field.second == defaults[field.first];
  });
  if (asked.contains("after")) {
    for (Json& each : asked["after"]) {
      if (each["each_task"] == false) each.erase("each_task");
    }
  }
  if (asked.contains("base_environment")) asked["base_environment"].erase("TERM");
  Json::to_msgpack(asked, packed);
  const auto digest = static_cast<std::int64_t>(Digest().bytes(packed).value());
  if (const auto receipt = storage::find_receipt(store.sql(), store.signature().actor, key)) {
    if (receipt->digest == digest) return from_tree<Result>(Json::parse(receipt->result));
    throw Error(Error::Code::Conflict, formatted("the idempotency key {} was used for a different request", key));
  }
  Result result = work();
  storage::add_receipt(store.sql(), key, {digest, json_text(to_tree(result))}, store.signature());
  return result;
}

}  // namespace berth::api
