#pragma once

#include <berth/requests.h>

namespace berth::tools {

inline constexpr const char* files_help = "A manifest, a folder of them, or - for standard input; may be repeated";

/// What the arguments of -f name.
std::vector<File> read_files(const std::vector<std::string>& arguments);

}  // namespace berth::tools
