#pragma once

// What berth itself writes into a pod's output, after "berth: ". Every executor uses the same words.

#include <cstdint>
#include <string>

#include "base/text.h"

namespace berth::pod {

inline constexpr const char* memory_notice_start = "killed for exceeding its memory limit of ";

inline std::string memory_notice(std::int64_t limit_bytes) {
  return formatted("{}{} bytes", memory_notice_start, limit_bytes);
}

inline std::string stop_notice(const std::string& cause) { return "this job was stopped, because " + cause; }

inline std::string fallback_notice(const std::string& wanted, const std::string& instead) {
  return formatted("cannot enter {}, so this runs in {}", wanted, instead);
}

inline std::string sidecar_notice(const std::string& name) {
  return formatted("the sidecar {} has exited, and is started again", name);
}

inline constexpr const char* machine_memory_notice = "killed because the machine ran out of memory";
inline constexpr const char* shutdown_cause = "its machine was shut down; it is queued again";

inline constexpr const char* no_berth_notice =
    "steps need the berth command on each node, on the PATH of its Nomad client, and this node has none that the job's "
    "user can run";

inline constexpr const char* no_berth_for_images_notice =
    "images need podman and the berth command on each node, and this node has no berth that the job's user can run";

}  // namespace berth::pod
