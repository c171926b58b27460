#pragma once

// How the commands show the site's rules: users' standings, and why workloads are passed over.

#include <berth/client.h>

#include "tools/berth/output.h"

namespace berth::tools {

/// Each table after an empty line; nothing on a site without such rules.
void print_standings(const Standings& standings);

std::vector<Row> budget_table(const std::vector<Standings::Balance>& balances);

/// By id, for those of these that wait and that a rule keeps out. The ids in each are left empty.
std::map<std::int64_t, PassedOver> passed_over_among(Client& client,
                                                     const std::vector<const WorkloadRecord*>& workloads);

}  // namespace berth::tools
