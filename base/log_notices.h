#pragma once

// Lines of berth's in a pod's log that the server reads back. They reach it alike under every executor.

#include <fstream>

#include "base/state_folder.h"
#include "base/text.h"

namespace berth {

// Each follows "berth: ", and is followed by the image.
inline constexpr std::string_view pulling_notice = "pulling the image ";
inline constexpr std::string_view pull_failure_notice = "cannot pull the image ";
inline constexpr std::string_view container_failure_notice = "cannot run the image ";

/// The last line of a pod's log, without "berth: ", if berth wrote it and it begins with one of these. Otherwise empty.
inline std::string last_notice(const std::filesystem::path& pod_folder,
                               std::initializer_list<std::string_view> openings) {
  constexpr std::streamoff longest_bytes = 2048;
  constexpr std::string_view mark = "berth: ";
  for (const char* name : {error_log, output_log}) {
    std::ifstream log(pod_folder / name, std::ios::ate);
    log.seekg(std::max<std::streamoff>(0, log.tellg() - longest_bytes));
    std::string last;
    for (std::string line; std::getline(log, line);) last = line;
    for (const std::string_view opening : openings) {
      if (const auto at = last.find(cat(mark, opening)); at != std::string::npos) return last.substr(at + mark.size());
    }
  }
  return "";
}

}  // namespace berth
