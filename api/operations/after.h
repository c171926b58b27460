#pragma once

// From the names that a job is submitted after to the dependencies that the engine follows.

#include "api/auth/caller.h"
#include "api/transaction/site_store.h"

namespace berth::api {

/// It asks the file once about each name, for the sake of arrays.
class DependencyFinder {
 public:
  DependencyFinder(SiteStore& store, const Caller& caller) : store_(store), caller_(caller) {}

  /// Gives the workload those of its definition that are not met yet. Returns how it ends if one can never be.
  std::optional<engine::Ending> add_to(engine::Workload& workload);

 private:
  using Found = std::vector<engine::Dependency>;

  const Found& dependencies_on(const Name& name, Job::After::On on);

  SiteStore& store_;
  const Caller& caller_;
  std::map<std::pair<Name, Job::After::On>, Found> known_;
};

}  // namespace berth::api
