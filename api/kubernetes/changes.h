#pragma once

// Creating, replacing and deleting one object, as `apply` and `delete` do it. Call these inside a write.

#include "api/kubernetes/view.h"

namespace berth::api::kubernetes {

struct Target {
  Selection selection;
  std::string name;  ///< Empty when it is created.
  bool is_dry_run = false;
};

struct Written {
  Json object;
  std::vector<std::string> warnings;
};

/// Fills in what the path says, and refuses a body that says otherwise.
void agree_with_path(Json& object, const Name& name);

/// In words, if the object to be created has a name that is in use.
std::optional<std::string> name_in_use(SiteStore& store, const Target& target, const Json& object);

Written create(SiteStore& store, const Caller& caller, const Target& target, Json object);
/// `change` gets the object as it is.
Written replace(SiteStore& store, const Caller& caller, const Target& target, const std::function<void(Json&)>& change);
/// `options` are DeleteOptions. The object of the result is a Status.
Written erase(SiteStore& store, const Caller& caller, const Target& target, const Json& options);

}  // namespace berth::api::kubernetes
