#pragma once

// What the script of a pod cannot do by itself, and asks of the berth command if the node has one:
//
//   host DOOR [main]   Hosts steps, at a socket in that folder.
//   bridge DOOR        Joins stdin and stdout to that socket, first asking the script for a host if there is none.
//   order              Copies two pipes to stdout and stderr, and notes the order of their writes in ./order.

#include <string>
#include <vector>

namespace berth::pod {

/// Tells the keeper of a container which variables the script has read from the pod's file of them.
inline constexpr const char* file_variables_variable = "BERTH_FILE_VARIABLES";

/// The FIFO in DOOR on which the script waits to be asked for a host.
inline constexpr const char* door_bell = "bell";
/// With which a command that has been sent into a pod says that it has come too early.
inline constexpr int try_again_status = 75;

/// Returns the exit status. Throws Error.
int run_node_helper(const std::vector<std::string>& arguments);

}  // namespace berth::pod
