#pragma once

// What berth itself writes into a pod's output, after "berth: ". Every executor uses the same words.

#include <cstdint>
#include <string>

namespace berth::pod {

inline constexpr const char* memory_notice_start = "killed for exceeding its memory limit of ";

inline std::string memory_notice(std::int64_t limit_bytes) {
  return memory_notice_start + std::to_string(limit_bytes) + " bytes";
}

inline std::string stop_notice(const std::string& cause) { return "this job was stopped, because " + cause; }

}  // namespace berth::pod
