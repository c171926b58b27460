#pragma once

// The paths of objects, answered in the forms that kubectl asks for.

#include "api/kubernetes/resources.h"
#include "api/server/routes.h"

namespace berth::api::kubectl {

/// Other clients get the plainer answers of object_routes.cpp.
bool is_asking(const http::Request& request);

using Resource = kubernetes::Resource;

Reply list_or_watch(Call& call, const Resource& resource);
Reply read(Call& call, const Resource& resource);
Reply create(Call& call, const Resource& resource);
Reply replace(Call& call, const Resource& resource);
Reply patch(Call& call, const Resource& resource);
Reply erase(Call& call, const Resource& resource);

/// Discovery, the logs of pods, and whoami.
void add_routes(std::vector<Route>& routes);

}  // namespace berth::api::kubectl
