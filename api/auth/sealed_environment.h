#pragma once

// `--all-env`. Auditors read the database, and an environment holds secrets, so it is stored encrypted. The key is in a
// file of the server's user, one to a line: the first seals, and any opens, so that two files can be joined.

#include <berth/executor.h>

#include "base/state_folder.h"

namespace berth::api {

/// As text. Creates the key if there is none. Throws Error.
std::string seal_environment(const std::string& database, const std::string& user, const Environment& variables);

/// Nothing without its key, or if it was sealed for another user, who may have copied it from the database.
std::optional<Environment> unseal_environment(const StateFolder& state, const std::string& user,
                                              const std::string& sealed);

}  // namespace berth::api
