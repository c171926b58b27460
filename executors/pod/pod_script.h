#pragma once

// A pod on a node that need have no berth binary.

#include <berth/executor.h>

namespace berth::pod {

/// With which the script refuses to run in an allocation that has run it before, as Nomad would after a reboot.
inline constexpr int started_before_status = 125;

struct ScriptSetting {
  /// It first becomes the pod's user. Nomad's own way of doing that would leave it in root's group.
  bool as_root = true;
  /// Where the node may have the berth command, beside its PATH. Nothing for a pod that takes no steps and no secrets.
  std::optional<std::string> berth_program;
  /// The script itself runs in the pod's one image, whose variables count over the submitter's.
  bool is_in_image = false;
};

/// A POSIX shell script that does on a node what the supervisor does locally. It holds none of the pod's secrets.
std::string pod_script(const Launch& pod, const ScriptSetting& setting);

/// Whether the script starts nothing until the secrets have been sent after it. A credential alone can come later.
bool waits_for_secrets(const Launch& pod);
/// A line with the credential, and then shell commands that set the other variables.
std::string secrets_text(const Launch& pod);

}  // namespace berth::pod
