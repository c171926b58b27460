#pragma once

// Shell commands that act on a pod which its script runs. Each starts in the script's folder, as the pod's user.

#include <string>

namespace berth::pod {

/// Reads secrets_text() from its input.
std::string take_secrets_command();
/// To the main programs.
std::string signal_command(int signal);
std::string kill_command();
/// Joins its input and output to the host of steps. Exits with 127, and says why, if the node has no berth command.
std::string bridge_command();

/// Makes one of these fit to be run by Nomad's exec, in the pod's own task.
std::string from_its_task(const std::string& command, const std::string& user, bool as_root);
/// Likewise, for an errand on its node.
std::string from_an_errand(const std::string& command, const std::string& allocation_id);

}  // namespace berth::pod
