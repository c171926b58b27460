#pragma once

// What the site's rules need of a write that the engine cannot do: reading history, rewriting pod sets, asking for
// groups.

#include "api/auth/caller.h"
#include "api/transaction/site_store.h"
#include "manifests/manifest.h"

namespace berth::api {

/// After these objects have been applied: brings in what their Budgets have spent and their queues' default memory, and
/// says what their NodeReservations will stop.
void follow_site_rules(SiteStore& store, const std::vector<manifests::Manifest*>& manifests, Applied& result);

/// Gives the pods that ask for no memory the default of the workload's queue.
class MemoryDefaults {
 public:
  explicit MemoryDefaults(SiteStore& store) : store_(store) {}

  /// `kept` takes the place of the queue's default.
  void fill_in(const std::string& space, engine::WorkloadSpec& spec, std::optional<Quantity> kept = std::nullopt);

 private:
  using DefinitionPtr = std::shared_ptr<const engine::Definition>;

  SiteStore& store_;
  std::map<std::pair<DefinitionPtr, Quantity>, DefinitionPtr> filled_;
};

/// For AdminStatus::reserved_as. Refuses a workload whose NodeReservation is missing, over, or not for the caller.
std::string let_into_reservation(SiteStore& store, const Caller& caller, const engine::Workload& workload);

/// Whether a request with this body may need the caller's groups.
bool may_need_groups(SiteStore& store, const Caller& caller, std::string_view body);

}  // namespace berth::api
