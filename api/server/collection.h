#pragma once

#include "api/operations/naming.h"
#include "api/operations/object_writer.h"
#include "api/server/routes.h"

namespace berth::api {

/// The objects of one kind that a request names by its path and its selectors, as far as the caller may see them.
class Collection {
 public:
  Collection(engine::Kind kind, const Call& call);

  /// With its resourceVersion. Throws Error if it is missing.
  static Json one(SiteStore& core, const engine::ObjectKey& key);

  /// A page, if the request has a limit.
  [[nodiscard]] Reply list(const Call& call) const;
  [[nodiscard]] Reply watch(const Call& call) const;

 private:
  /// Calls `visit` for up to `most` objects after the cursor, and moves that on. Returns false at the end.
  bool page(SiteStore& core, std::string& cursor, std::int64_t most, const std::function<void(Json)>& visit) const;
  Feed::Part changes_after(SiteStore& core, std::int64_t& revision) const;

  [[nodiscard]] bool takes(const SiteStore& core, const engine::ScopedName& name) const;
  [[nodiscard]] bool takes(const SiteStore& core, const engine::Workload& workload) const;
  [[nodiscard]] bool takes(const Json& object) const;

  engine::Kind kind_;
  std::string space_;
  engine::LabelSelector labels_;
  engine::LabelSelector fields_;
};

}  // namespace berth::api
