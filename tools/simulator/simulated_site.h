#pragma once

// Lets one replay run in virtual time or in real time.

#include <berth/database.h>

#include "api/transaction/site_store.h"

namespace berth::simulator {

/// Where a simulation keeps its state, and the clock that it goes by.
class SimulatedSite {
 public:
  SimulatedSite() = default;
  SimulatedSite(const SimulatedSite&) = delete;
  SimulatedSite& operator=(const SimulatedSite&) = delete;
  virtual ~SimulatedSite() = default;

  [[nodiscard]] virtual Time now() const = 0;

  /// Does the work once that time has come.
  virtual void at(Time time, const std::function<void(engine::State&)>& work) = 0;

  /// Call inside at().
  virtual std::shared_ptr<const engine::Definition> define(
      const std::shared_ptr<const manifests::WrittenDefinition>& written) = 0;
};

/// Takes the database's objects into memory, and jumps from one event to the next.
std::unique_ptr<SimulatedSite> site_in_virtual_time(api::SiteStore& site, Time start);

/// Sleeps, and commits each step to the database.
std::unique_ptr<SimulatedSite> site_in_real_time(api::SiteStore& site);

}  // namespace berth::simulator
