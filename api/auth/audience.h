#pragma once

// The groups of roles to which a verb or a route is open.

#include <berth/access.h>

#include <vector>

namespace berth::api {

enum class Audience : std::uint8_t { Anybody, AnyRole, NoSubmitter, Submitters, Launchers, Admins };

inline std::vector<Role> roles_in(Audience audience) {
  switch (audience) {
    case Audience::Admins: return {Role::Admin};
    case Audience::Launchers: return {Role::Launcher, Role::Admin};
    case Audience::Submitters: return {Role::Submitter, Role::Admin};
    case Audience::NoSubmitter: return {Role::Viewer, Role::Launcher, Role::Admin};
    default: return {Role::Viewer, Role::Submitter, Role::Launcher, Role::Admin};
  }
}

}  // namespace berth::api
