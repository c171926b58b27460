#pragma once

// The variables by which a command inside a job finds its site. The server sets them, and the command reads them.

#include <unistd.h>

#include <map>
#include <string>
#include <string_view>

namespace berth {

inline constexpr const char* site_variable = "BERTH_SITE";
inline constexpr const char* site_certificate_variable = "BERTH_SITE_CACERT";
inline constexpr const char* credential_variable = "BERTH_JOB_TOKEN";
/// In its place, where the credential arrives only after the pod has started.
inline constexpr const char* credential_file_variable = "BERTH_JOB_TOKEN_FILE";
inline constexpr const char* program_variable = "BERTH_PROGRAM";
/// Lists those that berth has set for this job under names of other programs. A job that it submits must not get them.
inline constexpr const char* own_variables_variable = "BERTH_OWN_VARIABLES";

/// All of this process.
inline std::map<std::string, std::string> process_environment() {
  std::map<std::string, std::string> all;
  for (char** entry = environ; entry && *entry; ++entry) {
    const std::string_view text = *entry;
    const std::string_view name = text.substr(0, text.find('='));
    if (name != text && !name.empty()) all.emplace(name, text.substr(name.size() + 1));
  }
  return all;
}

}  // namespace berth
