#pragma once

#include <berth/executor.h>

namespace berth::local {

// What a supervisor needs of a launch, as the bytes that it is handed.
std::string encode(const Launch& launch);
Launch decode(const std::string& bytes);

}  // namespace berth::local
