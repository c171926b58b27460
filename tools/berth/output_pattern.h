#pragma once

// The files that `--output` and `--error` name.

#include <string>

namespace berth::tools {

/// Makes the value of --output or --error absolute, so that only what was typed can hold a placeholder. Warns if the
/// file could not be written now. That is no refusal, since an earlier job or another node may have the folder.
std::string output_pattern(std::string_view flag, const std::string& folder, const std::string& typed);

}  // namespace berth::tools
