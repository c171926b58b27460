#pragma once

// Dry runs and explanations, for people.

#include <berth/requests.h>

namespace berth::tools {

/// As "NAME is STATE: …", with a line for each detail.
std::string explanation_text(const std::string& name, const Explanation& why);

/// In words, or as "json" or "yaml".
void print_dry_run(const DryRunResult& outlook, const std::string& format);

}  // namespace berth::tools
