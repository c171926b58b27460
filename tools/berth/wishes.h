#pragma once

// What a workload's manifest asks for, in words.

#include "tools/berth/output.h"

namespace berth::tools {

/// Rows of a label and a text, which may be empty.
std::vector<Row> wishes_of(const Json& workload);

}  // namespace berth::tools
