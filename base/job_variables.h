#pragma once

// The variables by which a command inside a job finds its site. The server sets them, and the command reads them.

#include <string>

namespace berth {

inline constexpr const char* site_variable = "BERTH_SITE";
inline constexpr const char* site_certificate_variable = "BERTH_SITE_CACERT";
inline constexpr const char* credential_variable = "BERTH_JOB_TOKEN";
/// In its place, where the credential arrives only after the pod has started.
inline constexpr const char* credential_file_variable = "BERTH_JOB_TOKEN_FILE";
inline constexpr const char* program_variable = "BERTH_PROGRAM";
/// Lists those that berth has set for this job under names of other programs. A job that it submits must not get them.
inline constexpr const char* own_variables_variable = "BERTH_OWN_VARIABLES";

}  // namespace berth
