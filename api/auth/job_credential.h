#pragma once

// What a job shows to its site. It is a keyed hash of the attempt, so nothing is stored for it, a restarted server
// knows it, and it is worth nothing once the attempt's last pod has ended.

#include "api/transaction/site_store.h"

namespace berth::api {

struct JobIdentity {
  std::string workload_uid;
  std::string user;
  std::string space;
};

class JobCredentials {
 public:
  /// Makes the secret if there is none. Throws Error.
  explicit JobCredentials(const StateFolder& state);

  [[nodiscard]] std::string of(const std::string& workload_uid, int attempt) const;

  /// Nothing if the text is no job's credential. Throws Error as Unauthorized if it is wrong, or its job has ended.
  /// Call inside a transaction.
  std::optional<JobIdentity> identify(SiteStore& store, const std::string& credential) const;

 private:
  std::string secret_;
};

}  // namespace berth::api
