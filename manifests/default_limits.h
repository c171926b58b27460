#pragma once

// What the LimitRanges of a namespace mean for a manifest. Their defaults are written into its pod sets and noted in an
// annotation, so that it keeps what it was given.

#include "manifests/manifest.h"

namespace berth::manifests {

inline constexpr std::string_view default_limits_key = "berth/default-limits";

engine::ResourceNeeds default_limits_in(const engine::Objects& objects, const std::string& space);
/// Those that it has been given; empty if none.
engine::ResourceNeeds default_limits_of(const engine::Definition& definition);

/// The same pointer if no container lacks anything.
std::shared_ptr<const WrittenDefinition> with_default_limits(std::shared_ptr<const WrittenDefinition> written,
                                                             const engine::ResourceNeeds& defaults);

/// In words, the first bound that it breaks.
std::optional<std::string> broken_bound(const engine::Definition& definition, const engine::Objects& objects,
                                        const std::string& space);

}  // namespace berth::manifests
